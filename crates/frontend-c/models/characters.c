/* <ctype.h>, in the "C" locale. */

int isdigit(unsigned c) { return c - '0' < 10; }
int islower(unsigned c) { return c - 'a' < 26; }
int isupper(unsigned c) { return c - 'A' < 26; }
int isalpha(unsigned c) { return islower(c) | isupper(c); }
int isalnum(unsigned c) { return isalpha(c) | isdigit(c); }
int isxdigit(unsigned c) { return isdigit(c) | (c - 'a' < 6) | (c - 'A' < 6); }
int isblank(unsigned c) { return (c == ' ') | (c == '\t'); }
int isspace(unsigned c) { return (c == ' ') | (c - '\t' < 5); }
int iscntrl(unsigned c) { return (c < ' ') | (c == 127); }
int isprint(unsigned c) { return c - ' ' < 95; }
int isgraph(unsigned c) { return c - '!' < 94; }
int ispunct(unsigned c) { return isgraph(c) & !isalnum(c); }
int tolower(int c) { return isupper(c) ? c + ('a' - 'A') : c; }
int toupper(int c) { return islower(c) ? c - ('a' - 'A') : c; }

/* glibc's macros look in a table instead, whose indexes run from -128 to 255. These are its bits. */
enum {
  CLASS_BLANK = 0x1,
  CLASS_CONTROL = 0x2,
  CLASS_HEX = 0x1000,
  CLASS_SPACE = 0x2000,
  CLASS_PRINT = 0x4000,
  CLASS_PUNCT = 0xc004,
  CLASS_UPPER = 0xc508,
  CLASS_LOWER = 0xc608,
  CLASS_DIGIT = 0xd808,
};

static const unsigned short __seqc_classes[384] = {
    [128 ... 128 + 8] = CLASS_CONTROL,
    [128 + '\t'] = CLASS_CONTROL | CLASS_SPACE | CLASS_BLANK,
    [128 + '\n' ... 128 + '\r'] = CLASS_CONTROL | CLASS_SPACE,
    [128 + 14 ... 128 + 31] = CLASS_CONTROL,
    [128 + ' '] = CLASS_PRINT | CLASS_SPACE | CLASS_BLANK,
    [128 + '!' ... 128 + '/'] = CLASS_PUNCT,
    [128 + '0' ... 128 + '9'] = CLASS_DIGIT,
    [128 + ':' ... 128 + '@'] = CLASS_PUNCT,
    [128 + 'A' ... 128 + 'F'] = CLASS_UPPER | CLASS_HEX,
    [128 + 'G' ... 128 + 'Z'] = CLASS_UPPER,
    [128 + '[' ... 128 + '`'] = CLASS_PUNCT,
    [128 + 'a' ... 128 + 'f'] = CLASS_LOWER | CLASS_HEX,
    [128 + 'g' ... 128 + 'z'] = CLASS_LOWER,
    [128 + '{' ... 128 + '~'] = CLASS_PUNCT,
    [128 + 127] = CLASS_CONTROL,
};

static const unsigned short *const __seqc_class_table = __seqc_classes + 128;

const unsigned short *const *__ctype_b_loc(void) { return &__seqc_class_table; }
