"""The manual's commands that take long, or need a GPU."""

import unittest

from support.reader import Reader


class Commands(Reader):
    def test_the_slow_blocks_run(self) -> None:
        self.follow(slow=True)


if __name__ == "__main__":
    unittest.main(verbosity=2)
