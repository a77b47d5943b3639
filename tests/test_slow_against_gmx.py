"""The reference against an installed GROMACS on every atom, for each form of the potential in each shape of box."""

from test_against_gmx import GromacsComparison, main

from gromacs import FORMS  # found through the path that the import above sets


class EveryForm(GromacsComparison):
    def test_each_form_in_each_box(self) -> None:
        for form in FORMS:
            with self.subTest(form):
                boxes = [self.check(f"mixture-{box}", 203, form) for box in ("cube", "dodecahedron", "octahedron")]
                print(form, *(f"{name} {max(errors[name] for errors in boxes):.1e}" for name in boxes[0]), flush=True)


if __name__ == "__main__":
    main()
