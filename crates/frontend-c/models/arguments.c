/* Variable arguments, in the slots that `lower/variadics.rs` describes. In a model, `__va_args` stands for `...`. */

struct __seqc_slot {
  unsigned long long value, shape;
};

/* What a `va_list` has left, in the form of `__va_args`. */
static void *__seqc_rest(void *list) { return sizeof list == 8 ? *(void **)list : list; }

/* The first one, or 0 if there is none. */
unsigned long long __seqc_optional_argument(struct __seqc_slot *rest) { return rest->value; }
void *__seqc_after_optional_argument(struct __seqc_slot *rest) { return rest + (rest->shape != 0); }
