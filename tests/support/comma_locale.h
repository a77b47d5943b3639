/* A locale whose decimal mark is a comma. Few machines have one installed, so it is made in the scratch folder. */
#ifndef MDG_TESTS_SUPPORT_COMMA_LOCALE_H
#define MDG_TESTS_SUPPORT_COMMA_LOCALE_H

/* Skips the test where localedef cannot make it. */
void test_enter_comma_locale(void);
void test_leave_comma_locale(void);

#endif
