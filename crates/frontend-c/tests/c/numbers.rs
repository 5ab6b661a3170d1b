//! Floating point, 128-bit integers and the builtins on bits. The circuits have tests of their own.

use seqc_ir::Claim::*;

use crate::atomics::twice;
use crate::harness::Project;
use crate::harness::Verdict::{self, *};

cases! {
    floating_point_is_exact: Safe, r"
        #include <float.h>
        double tenth = 0.1, third = 1.0 / 3, zero;
        float one = 1;
        double half(double x) { return x / 2; }
        int main(void) {
          union { float f; unsigned u; } x = { one };
          x.f += 1;
          assert(x.u == 0x40000000 && x.f++ == 2 && --x.f == 2);
          assert(tenth + 0.2 != 0.3 && third * 3 == 1 && (float)tenth == 0.1f && 0.1f != tenth);
          assert(half(-tenth) == -0.05 && 0x1.8p1 == 3 * one && !zero && (zero ? 0 : tenth));
          assert(half(DBL_TRUE_MIN) == 0 && half(DBL_MIN) > 0 && DBL_MAX * (2 + zero) > DBL_MAX);
          assert(zero / zero != zero / zero && !(zero / zero < 1) && -zero == 0 && 1 / -zero < 0);
          assert(one + FLT_EPSILON > 1 && one + FLT_EPSILON / 2 == 1);
          int n = 7;
          n *= 0.5 + zero;
          assert(n == 3 && (int)(-2.9 * one) == -2 && (_Bool)tenth && (unsigned)(4e9 * one) == 4000000000u);
          assert((unsigned long long)(1e19 * one) == 10000000000000000000u && (float)(-1ull + !n) == 0x1p64f);
        }";

    the_exact_functions_of_math_h_are_modelled: Safe, r"
        #include <math.h>
        double x = -2.5, zero;
        int main(void) {
          assert(fabs(x) == 2.5 && floor(x) == -3 && ceilf(x) == -2 && round(x) == -3 && rint(x) == -2);
          assert(lround(x) == -3 && copysign(1, x) == -1 && fmax(x, NAN) == x && fmin(x, 1) == x);
          assert(sqrt(x * x) == 2.5 && !errno && isnan(sqrt(x)) && errno == EDOM);
          assert(isinf(x / zero) == -1 && 1 / zero == HUGE_VAL && isfinite(x) && signbit(x));
          assert(fpclassify(zero) == FP_ZERO && fpclassify(x * 1e-320) == FP_SUBNORMAL && isless(x, 0));
        }";

    another_function_of_math_h_is_cut: Cut, r"
        #include <math.h>
        double x;
        int main(void) {
          assert(cos(x) <= 1); // here
        }";

    long_double_is_converted_and_compared: Safe, r"
        long double tenth = 0.1L;
        long long large = LLONG_MAX;
        int main(void) {
          long double exact = large;
          assert(tenth != 0.1 && (double)tenth == 0.1 && -tenth < 0 && (long long)exact == large);
        }";

    arithmetic_on_long_double_is_cut: Cut, r"
        long double x = 1;
        int main(void) {
          x += 1; // here
        }";

    a_constant_that_no_integer_holds_is_cut: Cut, r"
        int main(void) {
          return (int)1e10; // here
        }";

    an_atomic_double_loses_no_update: Safe, &twice("_Atomic double sum;", "sum += 0.25;", "sum == 0.5");

    bits_are_counted_and_overflow_is_found: Safe, r"
        int main(void) {
          volatile long long least = LLONG_MIN;
          volatile unsigned long long most = -1;
          long long s; unsigned long long u; unsigned char c;
          assert(__builtin_clrsb(0) == 31 && __builtin_clrsb(-2) == 30 && __builtin_clrsbll(least) == 0);
          assert(!__builtin_add_overflow(most, least, &s) && s == LLONG_MAX);
          assert(__builtin_mul_overflow(least, -1, &s) && !__builtin_mul_overflow(least, -1, &u));
          assert(__builtin_mul_overflow(most, most, &u) && u == 1 && __builtin_sub_overflow(0, 1, &u));
          assert(__builtin_add_overflow(200, 56, &c) && !c && __builtin_mul_overflow_p(most, 1, s));
        }";
}

/// i386 has no `__int128`.
fn check_in_64_bits(program: &str, expected: Verdict) {
    let project = Project::new(&[program], 64);
    if expected == Safe {
        project.run_natively();
    }
    project.verify(false, expected).unwrap();
}

#[test]
fn wide_integers_compute() {
    let program = r"
        typedef unsigned __int128 u128;
        u128 most = -1, top = (u128)1 << 127;
        __int128 minus = -7;
        int main(void) {
          volatile int n = 100;
          uint64_t half = most;
          assert((u128)half * half >> 64 == half - 1 && most + 1 == 0 && top && !(top << 1));
          assert(minus < 0 && minus > top && minus / 2 == -3 && minus % 2 == -1 && minus >> n == -1);
          assert(top >> n == 1 << 27 && ~top == most / 2 && -minus == 7 && (1 << -minus) == 128);
          assert((double)top == 0x1p127 && (__int128)(n * -0x1p90) == (__int128)-100 << 90);
          assert(most++ == -1 && !most && (n ? minus : 0u) < 0 && (char)minus == -7);
        }";
    check_in_64_bits(program, Safe);
}

#[test]
fn a_wide_divisor_and_count_are_checked() {
    let program = |result| format!("__int128 x;\nint main(void) {{ return {result}; }} // here");
    check_in_64_bits(&program("1 / x"), Fails(NonZeroDivisor));
    check_in_64_bits(&program("x << (x + 128)"), Fails(InRange));
}

#[test]
fn a_pointer_survives_in_half_of_a_wide_integer() {
    let program = twice(
        "typedef unsigned __int128 u128; int cells[3]; u128 top; long sum;
         __attribute__((constructor)) void start(void) { top = (u128)(uintptr_t)cells << 64; }",
        "u128 old = __atomic_load_n(&top, __ATOMIC_SEQ_CST);
         while (!__atomic_compare_exchange_n(&top, &old, (u128)(uintptr_t)((int *)(old >> 64) + 1) << 64 | (uint64_t)old + 1,
                                             0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
         *(int *)(uintptr_t)(old >> 64) = 1;
         __atomic_fetch_add(&top, 10, __ATOMIC_SEQ_CST);",
        "cells[0] && cells[1] && (uint64_t)top == 22",
    );
    check_in_64_bits(&program, Safe);
}
