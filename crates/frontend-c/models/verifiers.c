/* The conventions of SV-COMP, CBMC and ESBMC. */

void __VERIFIER_assume(_Bool condition) { __seqc_assume(condition); }
void __VERIFIER_assert(_Bool condition) { assert(condition); }
void __VERIFIER_error(void) { __assert_fail(); }
void __VERIFIER_atomic_begin(void) { __seqc_atomic_begin(); }
void __VERIFIER_atomic_end(void) { __seqc_atomic_end(); }

void __CPROVER_assume(_Bool condition) { __seqc_assume(condition); }
void __CPROVER_assert(_Bool condition) { __seqc_assert(condition); }
void __CPROVER_atomic_begin(void) { __seqc_atomic_begin(); }
void __CPROVER_atomic_end(void) { __seqc_atomic_end(); }

void __ESBMC_assume(_Bool condition) { __seqc_assume(condition); }
void __ESBMC_assert(_Bool condition) { __seqc_assert(condition); }
void __ESBMC_atomic_begin(void) { __seqc_atomic_begin(); }
void __ESBMC_atomic_end(void) { __seqc_atomic_end(); }
void __ESBMC_yield(void) {}
