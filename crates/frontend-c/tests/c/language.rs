//! The parts of C that the random programs do not cover.

use seqc_ir::Claim::*;

use crate::harness::Verdict::*;
use crate::harness::check_files;

cases! {
    what_the_parser_is_not_shown_still_counts: Safe, r"
        typedef struct s$ { int m$; } t$;
        enum { e$ = 3 };
        int caf\u00e9 = 2;
        int main(void) {
          typeof(t$) v$ = { .m$ = e$ };
          typeof(v$.m$ + 1L) wide = café;
          assert(v$.m$ == 3 && wide == 2 && sizeof wide == sizeof(long));
          assert(sizeof u'a' == 2 && L'\xff' == 255 && '\xff' == -1);
        }";

    integers_are_promoted_and_wrap: Safe, r"
        int main(void) {
          unsigned char byte = 255;
          int greatest = INT_MAX;
          assert(byte + 1 == 256 && ++byte == 0 && greatest + 1 == INT_MIN);
          assert(!(-1 < 1u) && (-1l < 1u) == (sizeof(long) == 8) && -7 / 2 == -3 && -7 % 2 == -1);
          assert((bool)256 == 1 && (char)200 < 0 && -8 >> 1 == -4 && sizeof 'a' == 4 && 0b101 == 5);
        }";

    division_by_zero_is_an_error: Fails(NonZeroDivisor), r"
        int zero;
        int main(void) {
          return 1 % zero; // here
        }";

    layout_follows_the_abi: Safe, r"
        struct plain { char c; long long wide; };
        struct __attribute__((packed)) tight { char c; int word; } tight = {1, 0x01020304};
        struct spaced { char c; _Alignas(16) char d; short e __attribute__((aligned(8))); };
        struct typed { char c; _Alignas(int) char d; };
        #pragma pack(2)
        struct halved { char c; int word; };
        #pragma pack()
        typedef int byte __attribute__((mode(QI)));
        _Static_assert(sizeof(struct tight) == 5 && sizeof(struct halved) == 6 && sizeof(byte) == 1);
        int main(void) {
          assert(offsetof(struct plain, wide) == sizeof(long) && sizeof(void *) == sizeof(long));
          assert(sizeof(struct spaced) == 32 && offsetof(struct spaced, e) == 24);
          _Alignas(32) char local;
          assert(offsetof(struct typed, d) == 4 && __alignof__(local) == 32);
          assert(tight.word == 0x01020304 && ((char *)&tight)[1] == 4);
        }";

    wide_and_packed_bit_fields_keep_their_neighbours: Safe, r"
        struct { unsigned long long low : 40, high : 24; } wide = {1, 2};
        struct __attribute__((packed)) { char a : 3; int b : 30; char c : 7; } tight = {-1, 5, 6};
        int main(void) {
          wide.low = -1, tight.b = -2;
          assert(wide.low == 0xffffffffff && wide.high == 2);
          assert(sizeof tight == 5 && tight.a == -1 && tight.b == -2 && tight.c == 6);
        }";

    initialisers_may_elide_designate_and_override: Safe, r#"
        struct point { int x, y; };
        struct shape { char name[4]; struct point corners[2]; union { int id; char code; }; struct { int depth; }; };
        struct shape flat = {"abcd", 1, 2, 3, 4, 5, 6};
        int sparse[] = {[3] = 1, 2, [1 ... 2] = 7, [2] = 8}, *third = &sparse[3], *literal = (int[]){4, 5};
        const char *names[] = {"a", "b" "c"};
        int main(void) {
          struct point p = {9, 8};
          struct shape named = {.corners[0].y = 1, 2, .depth = 3, .name = {'x'}}, copied = {"", {p, {.y = p.x}}};
          assert(flat.name[3] == 'd' && flat.corners[1].x == 3 && flat.id == 5 && flat.depth == 6);
          assert(sizeof sparse == 20 && !sparse[0] && sparse[1] == 7 && sparse[2] == 8 && third[1] == 2);
          assert(named.corners[1].x == 2 && !named.corners[0].x && named.depth == 3 && !named.name[1]);
          assert(copied.corners[0].y == 8 && copied.corners[1].y == 9 && literal[1] == 5 && names[1][1] == 'c');
        }"#;

    an_initialiser_runs_on_each_entry: Safe, r"
        int next(void) { static int count = 10; return count++; }
        int main(void) {
          for (int i = 0; i < 2; i++) {
            int cells[3] = {next()};
            assert(cells[0] == 10 + i && cells[2]++ == 0);
          }
        }";

    literals_have_escapes_and_widths: Safe, r#"
        int main(void) {
          assert(sizeof "a\0b" == 4 && "\x41\101\n"[1] == 'A' && '\\' == 92 && sizeof "é" == 3);
          assert(sizeof L"ab" == 12 && L"aé"[1] == 0xe9 && sizeof u"a" == 4 && L'\xff' == 255);
          assert(__func__[0] == 'm' && sizeof __func__ == 5 && 1["ab"] == 'b');
        }"#;

    arrays_may_have_variable_length: Safe, r"
        int corner(int rows, int columns, int grid[rows][columns]) { return grid[rows - 1][columns - 1]; }
        int main(void) {
          for (int n = 1; n < 3; n++) {
            int width = n + 1, grid[n][width];
            width = 0;
            for (int i = 0; i < n; i++) for (int j = 0; j <= n; j++) grid[i][j] = 10 * i + j;
            assert(sizeof grid == n * (n + 1) * sizeof(int) && corner(n, n + 1, grid) == 11 * n - 10);
          }
        }";

    functions_are_called_through_pointers: Safe, r"
        typedef int operation(int, int);
        int add(int a, int b) { return a + b; }
        int subtract(int a, int b) { return a - b; }
        struct { operation *run; } table[] = {{add}, {&subtract}};
        operation *choose(int which) { return table[which].run; }
        int main(void) { assert(choose(0)(5, 3) == 8 && (**choose(1))(5, 3) == 2 && choose(0) != subtract); }";

    functions_may_be_mutually_recursive: Safe, r"
        int odd(int);
        int even(int n) { return !n || odd(n - 1); }
        int odd(int n) { return n && even(n - 1); }
        int main(void) { assert(even(4) && odd(3) && !odd(2)); }";

    old_style_definitions_work: Safe, r"
        int narrow();
        int main(void) { assert(narrow(257, 2) == 3); }
        int narrow(a, b) char a; { return a + b; }";

    a_switch_may_enter_a_loop: Safe, r"
        int copies(int count) {
          int done = 0, rounds = (count + 2) / 3;
          switch (count % 3) {
            case 0: do { done++;
            case 2: done++;
            case 1: done++; } while (--rounds);
          }
          return done;
        }
        int main(void) { assert(copies(3) == 3 && copies(4) == 4 && copies(8) == 8); }";

    names_have_scopes: Safe, r"
        typedef int number;
        enum { LIMIT = 2 };
        int x = 1;
        struct s { int a; };
        int main(void) {
          int x = 2;
          { extern int x; assert(x == 1); }
          { char number = 3, LIMIT = 4; struct s { char b[7]; }; assert(number + LIMIT == sizeof(struct s)); }
          for (number x = 5; x < 6; x++) assert(x == 5);
          assert(x == LIMIT && sizeof(struct s) == 4);
        }";

    gnu_expressions_work: Safe, r"
        #define max(a, b) ({ typeof(a) left = (a); __auto_type right = (b); left > right ? left : right; })
        int first_odd(int n) { for (;; n++) n = ({ if (n % 2) return n; n; }); }
        int main(void) {
          int i = 1;
          assert(max(i++, 0) == 1 && i == 2 && (i++ ?: 9) == 2 && i == 3 && first_odd(4) == 5);
          assert(_Generic(i + 1l, int: 1, long: 2, default: 3) == 2 && sizeof(i++) == 4 && i == 3);
          assert(__builtin_types_compatible_p(int, typeof(i)) && __builtin_choose_expr(0, 1, 2) == 2);
          assert(__builtin_expect(i, 0) == 3 && __builtin_bswap16(0x0102) == 0x0201);
          assert(__builtin_popcount(i) == 2 && __builtin_ctz(8) == 3 && __builtin_clz(i) == 30);
          assert(__builtin_add_overflow(INT_MAX, i, &i) && i == INT_MIN + 2);
        }";

    main_may_take_arguments: Fails(Assertion), r"
        int main(int argc, char **argv) {
          assert(argc >= 1 && argv[0]);
          assert(0); // here
        }";

    what_is_never_reached_does_no_harm: Safe, r#"
        extern int undefined;
        double scale = 1.5;
        double area(double r) { __asm__("nop"); return scale * r * r; }
        int main(void) { if (sizeof(double) != 8) area(2); }"#;

    an_undeclared_name_is_an_error: Invalid, r"
        int main(void) {
          return missing; // here
        }";

    a_missing_member_is_an_error: Invalid, r"
        struct { int a; } s;
        int main(void) {
          return s.b; // here
        }";

    a_missing_label_is_an_error: Invalid, r"
        int main(void) {
          goto nowhere; // here
        }";
}

#[test]
fn files_share_external_names_alone() {
    let first = r"
        struct point { int x, y; };
        extern struct point origin;
        extern int cells[];
        static int own = 1;
        static int get(void) { return own; }
        int other(struct point *);
        int main(void) { assert(get() == 1 && other(&origin) == 6 && cells[1] == 8); }";
    let second = r"
        struct point { int x, y; } origin = {3, 4};
        int cells[2] = {7, 8};
        static int own = 2;
        static int get(void) { return own; }
        int other(struct point *p) { return get() + p->y; }";
    check_files(&[first, second], false, Safe);
}
