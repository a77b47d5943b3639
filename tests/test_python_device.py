"""The path of a kernel on the GPU, on host memory: plugins/host_cuda.c stands for the driver, and DLPack's device type
is set to the CPU's, so that a PyTorch without CUDA takes the arrays."""

import gc
import unittest
import weakref
from unittest import mock

import numpy as np
import torch

import mdgauge
from mdgauge import _cuda, _dlpack
from support.program import PROGRAM, SOURCE, ProgramTest
from support.python import must_pass

DRIVER = str(PROGRAM.parent / "tests/plugins/host_cuda.so")
ON_HOST = f"import mdgauge\nmdgauge._cuda.DRIVER = {DRIVER!r}\nmdgauge._dlpack.DEVICE_TYPE = 1\n"
EXAMPLES = SOURCE / "examples/python"


@mock.patch.object(_cuda, "DRIVER", DRIVER)
class Arrays(unittest.TestCase):
    def test_a_capsule_names_the_gpu(self) -> None:
        capsule = mdgauge.DeviceArray(_cuda.open_device(0), np.ones((5, 3), np.int8)).__dlpack__(stream=1)
        tensor = _dlpack._tensor_in(capsule)
        self.assertEqual((tensor.device_type, tensor.device_id, tensor.bits, tensor.shape[:2]), (2, 0, 8, [5, 3]))

    @mock.patch.object(_dlpack, "DEVICE_TYPE", 1)
    def test_an_array_is_lent_without_a_copy_and_lives_as_long_as_its_borrower(self) -> None:
        lent = mdgauge.DeviceArray(_cuda.open_device(0), np.zeros((4, 3)))
        tensor, memory = torch.from_dlpack(lent), weakref.ref(lent._memory)
        lent.write(np.full((4, 3), 2.5))
        del lent
        gc.collect()
        self.assertEqual((tensor.data_ptr(), tensor.sum()), (memory().address, 30))
        del tensor
        self.assertIsNone(memory())

    @mock.patch.object(_dlpack, "DEVICE_TYPE", 1)
    def test_a_result_may_have_any_layout(self) -> None:
        values = torch.arange(60.0, requires_grad=True).reshape(5, 4, 3)
        for each in values, values.permute(2, 0, 1), values[1:, ::2, 1].double(), values[2:, 1], values.sum():
            np.testing.assert_array_equal(_dlpack.to_host(each), each.detach().numpy(), strict=True)
        np.testing.assert_array_equal(_dlpack._download(np.arange(6.0)[::-2]), [5, 3, 1])


class Kernels(ProgramTest):
    def test_the_pytorch_example_passes(self) -> None:
        kernel = self.folder / "mine.py"
        kernel.write_text(ON_HOST + (EXAMPLES / "lj_torch.py").read_text(encoding="utf-8"), encoding="utf-8")
        result = must_pass("melt", "forces", atoms=108, backend=kernel, precision="mixed")
        self.assertEqual(result.record["context"]["gpu"], "No GPU")

    def with_delay(self, microseconds):
        """The NumPy example on the device. Each call queues so much work, which may depend on `self` and `position`."""
        kernel = self.folder / "mine.py"
        kernel.write_text(ON_HOST + (EXAMPLES / "lj_numpy.py").read_text(encoding="utf-8") + f"""
class Mine(LennardJones):
    device = "cuda"
    seen = None
    def set_list(self, neighbors, box):
        super().set_list(mdgauge.Neighbors(*map(np.from_dlpack, vars(neighbors).values())), box)
    def forces(self, state, wanted):
        position = np.from_dlpack(state.position)
        mdgauge._cuda.open_device(0).driver.queue_work({microseconds})
        self.seen = position.copy()
        return super().forces(mdgauge.State(position, state.box), wanted)
""", encoding="utf-8")
        return kernel

    def test_a_kernel_that_is_fast_only_on_positions_that_it_has_seen_gets_no_such_time(self) -> None:
        kernel = self.with_delay("0 if np.array_equal(position, self.seen) else 20000")
        result = mdgauge.bench("melt", "forces", atoms=32, backend=kernel, time_limit=0.05)
        self.assertGreater(result.times["melt-32/forces/mine/double"], 20000)

    def test_work_that_is_left_on_a_stream_is_timed(self) -> None:
        kernel = self.with_delay("20000")
        result = mdgauge.bench("melt", "forces", atoms=32, backend=kernel, time_limit=0.05)
        self.assertEqual(result.failures, [])
        self.assertGreater(result.times["melt-32/forces/mine/double"], 20000)
        absent = mdgauge.check("melt", "forces", atoms=32, backend=kernel, device=1)
        self.assertEqual(absent.verdict, "skip")
        self.assertIn("no GPU 1", absent.checks[0].reason)


if __name__ == "__main__":
    unittest.main()
