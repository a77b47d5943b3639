#include "tests/support/gromacs_files.h"

#include "tests/support/scripts.h"

void test_write_gromacs(void) {
  test_write("a.mdp", "");
  test_write("types.itp", "");
  test_write("terms.itp", "");
  test_write(
      "a.top",
      "[ defaults ]\n1 2 yes 0.5 0.8\n"
      "[ atomtypes ]\nunused 1 0 A 0.1 0.1\nC 12 0 A 0.34 0.4\nH 1 0.1 A 0.2 0.07\nO 16 -0.2 A 0.3 0.6\n"
      "[ bondtypes ]\nC C 1 0.15 2000\nH C 1 0.11 3000\n"
      "#include \"types.itp\"\n"
      "[ moleculetype ]\nchain 2\n"
      "[ atoms ]\n1 H 1 LIG H1 1\n2 C 1 LIG C2 1 -0.3\n3 C 1 LIG C3 1 0.1 13\n4 C 1 LIG C4 1 0.3\n5 C 1 LIG C5 1 -0.2\n"
      "[ bonds ]\n1 2\n2 3\n3 4 1\n4 5 1 0.14 2500\n"
      "#include \"terms.itp\"\n"
      "[ moleculetype ]\nSOL 1\n[ atoms ]\n1 O 1 SOL OW 1\n2 H 1 SOL HW1 1\n3 H 1 SOL HW2 1\n"
      "[ settles ]\n1 1 0.1 0.16\n[ exclusions ]\n1 2 3\n2 3\n"
      "[ system ]\nsmall\n[ molecules ]\nchain 1\nSOL 2\n");
  test_write("a.gro",
             "small\n11\n"
             "    1LIG     H1    1   0.100   0.100   0.100\n"
             "    1LIG     C2    2   0.200   0.140   0.100\n"
             "    1LIG     C3    3   0.300   0.040   0.130\n"
             "    1LIG     C4    4   0.420   0.110   0.190\n"
             "    1LIG     C5    5   0.540   0.050   0.150\n"
             "    2SOL     OW    6   1.000   1.000   1.000\n"
             "    2SOL    HW1    7   1.080   1.060   1.000\n"
             "    2SOL    HW2    8   0.920   1.060   1.000\n"
             "    3SOL     OW    9   1.500   2.380   0.700\n"
             "    3SOL    HW1   10   1.580   0.040   0.700\n"
             "    3SOL    HW2   11   1.420   0.040   0.700\n"
             "2.2 2.4 2.6\n");
}

mdg_status test_read_gromacs(const char *path, const char *text, mdg_case *result) {
  test_write(path, text);
  return test_load((mdg_case_request){.name = "a.mdp"}, result);
}
