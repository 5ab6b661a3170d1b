/* Variable arguments, in the slots that `lower/variadics.rs` describes. In a model, `__va_args` stands for `...`. */

struct __seqc_slot {
  unsigned long long value, shape, real;
};

/* What a `va_list` has left, in the form of `__va_args`. */
static void *__seqc_rest(void *list) { return sizeof list == 8 ? *(void **)list : list; }

/* The first one, or 0 if there is none. */
unsigned long long __seqc_optional_argument(struct __seqc_slot *rest) { return rest->value; }
void *__seqc_after_optional_argument(struct __seqc_slot *rest) { return rest + (rest->shape != 0); }

static void __seqc_expect_shape(const struct __seqc_slot *slot, unsigned size, int is_double) {
  __seqc_expect(slot->shape != 0);
  if (slot->shape != (size << 2 | is_double) && !(size == 4 && sizeof(long) == 8 && slot->shape == 8 << 2))
    __seqc_unmodelled("a variable argument of another type");
}

/* A pointer or an integer of so many bytes. */
static unsigned long long __seqc_argument(const struct __seqc_slot *slot, unsigned size) {
  return __seqc_expect_shape(slot, size, 0), slot->value;
}

static unsigned long long __seqc_double_argument(const struct __seqc_slot *slot) {
  return __seqc_expect_shape(slot, 8, 1), slot->real;
}
