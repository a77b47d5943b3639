/* Formulas of equal-style variables, by precedence climbing. As in LAMMPS, every operator groups to the left and a
 * sign binds tighter than a power: -2^2 is 4, and 2^3^2 is 64. */
#include <string.h>

#include "harness/engines/lammps/reader.h"

/* Both count through the variables that a formula names. */
enum { MAX_DEPTH = 200, MAX_TERMS = 100000 };
enum { TOKEN_BYTES = 256 };

typedef struct {
  mdg_lmp *lmp;
  const mdg_words *words;
  const char *formula, *at;
} parser;

#define BAD_FORMULA(p, format, ...) MDG_BAD((p)->words, format " in the formula '%.200s'", __VA_ARGS__, (p)->formula)

typedef enum {
  OR,
  XOR,
  AND,
  EQ,
  NE,
  LE,
  GE,
  LT,
  GT,
  ADD,
  SUBTRACT,
  MULTIPLY,
  DIVIDE,
  MODULO,
  POWER,
  NO_OPERATOR
} operation;

static const struct {
  const char *symbol;
  int precedence;
} operators[] = {
    [OR] = {"||", 1},      [XOR] = {"|^", 1},     [AND] = {"&&", 2},   [EQ] = {"==", 3},    [NE] = {"!=", 3},
    [LE] = {"<=", 4},      [GE] = {">=", 4},      [LT] = {"<", 4},     [GT] = {">", 4},     [ADD] = {"+", 5},
    [SUBTRACT] = {"-", 5}, [MULTIPLY] = {"*", 6}, [DIVIDE] = {"/", 6}, [MODULO] = {"%", 6}, [POWER] = {"^", 7},
};

static double operate(operation op, double a, double b) {
  switch (op) {
    case OR:
      return a != 0 || b != 0;
    case XOR:
      return (a != 0) != (b != 0);
    case AND:
      return a != 0 && b != 0;
    case EQ:
      return a == b;
    case NE:
      return a != b;
    case LE:
      return a <= b;
    case GE:
      return a >= b;
    case LT:
      return a < b;
    case GT:
      return a > b;
    case ADD:
      return a + b;
    case SUBTRACT:
      return a - b;
    case MULTIPLY:
      return a * b;
    case DIVIDE:
      return a / b;
    case MODULO:
      return fmod(a, b);
    default:
      return pow(a, b);
  }
}

static double round_half_up(double x) { return x - floor(x) >= 0.5 ? ceil(x) : floor(x); }

static double sign(double x) { return x >= 0 ? 1 : -1; }

typedef struct {
  const char *name;
  double (*of)(double);
} function;

static const function functions[] = {
    {"sqrt", sqrt}, {"exp", exp},   {"ln", log},      {"log", log10},           {"abs", fabs},
    {"sin", sin},   {"cos", cos},   {"tan", tan},     {"asin", asin},           {"acos", acos},
    {"atan", atan}, {"ceil", ceil}, {"floor", floor}, {"round", round_half_up}, {"sign", sign},
};

static bool accept(parser *p, const char *symbol) {
  p->at += strspn(p->at, MDG_BLANKS);
  const bool found = strncmp(p->at, symbol, strlen(symbol)) == 0;
  if (found) p->at += strlen(symbol);
  return found;
}

static mdg_status expect(parser *p, const char *symbol) {
  return accept(p, symbol) ? MDG_OK : BAD_FORMULA(p, "'%s' is missing", symbol);
}

static mdg_status take_token(parser *p, size_t length, char token[TOKEN_BYTES]) {
  if (length == 0) return BAD_FORMULA(p, "a value is missing before '%.20s'", p->at);
  if (length >= TOKEN_BYTES) return BAD_FORMULA(p, "'%.20s...' is too long", p->at);
  memcpy(token, p->at, length);
  token[length] = '\0';
  p->at += length;
  return MDG_OK;
}

static mdg_status keyword(const parser *p, const char *name, double *value) {
  const mdg_lmp *lmp = p->lmp;
  const mdg_lmp_cell *cell = &lmp->box.cell;
  const mdg_vec3 length = mdg_sub(cell->hi, cell->lo);
  const struct {
    const char *names;
    const double *values;
    bool needs_box;
  } sets[] = {
      {"PI|dt|step", (const double[]){M_PI, lmp->time_step, (double)lmp->step}, false},
      {"no|yes|off|on|false|true", (const double[]){0, 1, 0, 1, 0, 1}, false},
      {"xlat|ylat|zlat", lmp->lattice.spacing.at, false},
      {"atoms|vol",
       (const double[]){(double)lmp->atoms.count, length.x * length.y * (lmp->dimension == 2 ? 1 : length.z)}, true},
      {"lx|ly|lz", length.at, true},
      {"xlo|ylo|zlo", cell->lo.at, true},
      {"xhi|yhi|zhi", cell->hi.at, true},
      {"xy|xz|yz", cell->tilt.at, true},
  };
  for (size_t i = 0; i < MDG_LENGTH_OF(sets); i++) {
    const int index = mdg_choice_index(sets[i].names, name);
    if (index < 0) continue;
    if (sets[i].needs_box && !lmp->box.defined) return BAD_FORMULA(p, "'%s' needs a box", name);
    *value = sets[i].values[index];
    return MDG_OK;
  }
  return BAD_FORMULA(p, "'%s' is not supported", name);
}

static mdg_status expression(parser *p, int least_precedence, double *value);

static mdg_status count_group(parser *p, double *value) {
  char name[TOKEN_BYTES];
  MDG_TRY(take_token(p, strcspn(p->at, ",)"), name));
  const uint32_t group = mdg_lmp_find_group(p->lmp, name);
  if (!group) return BAD_FORMULA(p, "there is no group '%s'", name);
  int64_t *count = &p->lmp->formula_count[__builtin_ctz(group)];
  if (!(p->lmp->formula_groups & group)) *count = mdg_lmp_group_size(p->lmp, group);
  p->lmp->formula_groups |= group;
  *value = (double)*count;
  return MDG_OK;
}

/* The length of the text before the bracket that closes a call. A label may have brackets of its own. */
static size_t length_to_bracket(const char *text) {
  size_t length = 0;
  for (int depth = 0; text[length] && (depth > 0 || text[length] != ')'); length++)
    depth += (text[length] == '(') - (text[length] == ')');
  return length;
}

static mdg_status look_up_label(parser *p, bool only_asks, double *value) {
  char kind_name[TOKEN_BYTES], label[TOKEN_BYTES];
  MDG_TRY(take_token(p, strcspn(p->at, ",)"), kind_name));
  MDG_TRY(expect(p, ","));
  MDG_TRY(take_token(p, length_to_bracket(p->at), label));
  const int kind = mdg_choice_index(MDG_LMP_TYPE_KIND_NAMES, kind_name);
  if (kind < 0) return BAD_FORMULA(p, "labels of kind '%s' are not supported", kind_name);
  const int64_t type = mdg_lmp_find_label(p->lmp, (mdg_lmp_type_kind)kind, label);
  if (!type && !only_asks) return BAD_FORMULA(p, "there is no %s type label '%s'", kind_name, label);
  *value = only_asks ? type > 0 : (double)type;
  return MDG_OK;
}

static mdg_status take_arguments(parser *p, int count, double *values) {
  for (int n = 0; n < count; n++) {
    if (n > 0) MDG_TRY(expect(p, ","));
    MDG_TRY(expression(p, 0, &values[n]));
  }
  return MDG_OK;
}

static mdg_status call(parser *p, const char *name, double *value) {
  const function *found = MDG_FIND_ROW(functions, name);
  double argument[3];
  if (found) {
    MDG_TRY(take_arguments(p, 1, argument));
    *value = found->of(argument[0]);
  } else if (strcmp(name, "atan2") == 0) {
    MDG_TRY(take_arguments(p, 2, argument));
    *value = atan2(argument[0], argument[1]);
  } else if (strcmp(name, "ternary") == 0) {
    MDG_TRY(take_arguments(p, 3, argument));
    *value = argument[0] != 0 ? argument[1] : argument[2];
  } else if (mdg_choice_index("label2type|is_typelabel", name) >= 0) {
    MDG_TRY(look_up_label(p, strcmp(name, "is_typelabel") == 0, value));
  } else if (strcmp(name, "count") == 0) {
    MDG_TRY(count_group(p, value));
  } else {
    return BAD_FORMULA(p, "the function '%s' is not supported", name);
  }
  return isfinite(*value) ? expect(p, ")") : BAD_FORMULA(p, "%s has no finite value", name);
}

static mdg_status operand(parser *p, double *value) {
  enum { ABOVE_EVERY_OPERATOR = 8 };
  const bool minus = accept(p, "-");
  if (minus || accept(p, "!")) {
    MDG_TRY(expression(p, ABOVE_EVERY_OPERATOR, value));
    *value = minus ? -*value : *value == 0;
    return MDG_OK;
  }
  if (accept(p, "(")) {
    MDG_TRY(expression(p, 0, value));
    return expect(p, ")");
  }
  char token[TOKEN_BYTES];
  const size_t digits = mdg_decimal_length(p->at);
  MDG_TRY(take_token(p, digits ? digits : strspn(p->at, MDG_LMP_NAME_CHARACTERS), token));
  if (digits) return mdg_text_to_real(token, value) ? MDG_OK : BAD_FORMULA(p, "%s is too large", token);
  if (strncmp(token, "v_", 2) == 0) return mdg_lmp_variable_number(p->lmp, p->words, token + 2, value);
  return accept(p, "(") ? call(p, token, value) : keyword(p, token, value);
}

static operation accept_operator(parser *p, int least_precedence) {
  for (operation op = OR; op < NO_OPERATOR; op++)
    if (operators[op].precedence >= least_precedence && accept(p, operators[op].symbol)) return op;
  return NO_OPERATOR;
}

static mdg_status chain(parser *p, int least_precedence, double *value) {
  MDG_TRY(operand(p, value));
  for (operation op; (op = accept_operator(p, least_precedence)) != NO_OPERATOR;) {
    double right;
    MDG_TRY(expression(p, operators[op].precedence + 1, &right));
    *value = operate(op, *value, right);
    if (!isfinite(*value)) return BAD_FORMULA(p, "'%s' has no finite result", operators[op].symbol);
  }
  return MDG_OK;
}

static mdg_status expression(parser *p, int least_precedence, double *value) {
  mdg_lmp *lmp = p->lmp;
  if (lmp->formula_depth == MAX_DEPTH)
    return BAD_FORMULA(p, "a variable needs itself, or nesting is over %d deep,", MAX_DEPTH);
  if (++lmp->formula_terms > MAX_TERMS) return BAD_FORMULA(p, "variables expand to over %d terms", MAX_TERMS);
  lmp->formula_depth++;
  const mdg_status status = chain(p, least_precedence, value);
  lmp->formula_depth--;
  return status;
}

mdg_status mdg_lmp_evaluate(mdg_lmp *lmp, const mdg_words *words, const char *formula, double *value) {
  parser p = {lmp, words, formula, formula};
  if (lmp->formula_depth == 0) lmp->formula_terms = lmp->formula_groups = 0;
  MDG_TRY(expression(&p, 0, value));
  return *p.at ? BAD_FORMULA(&p, "'%.20s' is out of place", p.at) : MDG_OK;
}
