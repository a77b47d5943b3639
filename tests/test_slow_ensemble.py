"""Each way that a box can move alone has the promised distribution of volumes."""

import unittest

import test_ensemble


class OneFreeAxis(test_ensemble.Gate):
    def test_c_rescale_in_the_plane(self) -> None:
        self.assert_all_pass(self.checks("npt", pcoupltype="semiisotropic", ref_p="520 520", compressibility="1.8e-3 0"), 4)

    def test_c_rescale_along_z(self) -> None:
        self.assert_all_pass(self.checks("npt", pcoupltype="semiisotropic", ref_p="520 520", compressibility="0 3.6e-3"), 4)


if __name__ == "__main__":
    unittest.main()
