"""Device memory through the CUDA driver, in the primary context, which PyTorch, JAX, Warp and CuPy all use."""

import ctypes
import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

DRIVER = "libcuda.so.1"
_MULTIPROCESSOR_COUNT = 16  # CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT


class Unavailable(Exception):
    """This machine has no such GPU."""


class Memory:
    """A block on the device, which is freed with its last reference."""

    def __init__(self, device: "Device", size: int) -> None:
        address = ctypes.c_uint64()
        device.call("cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(max(size, 1)))
        self.address = address.value
        self._free = functools.partial(device.driver.cuMemFree_v2, address)

    def __del__(self) -> None:
        if hasattr(self, "_free"):
            self._free()


class Device:
    def __init__(self, number: int) -> None:
        self.number = number
        self._handle = ctypes.c_int()
        self._context = ctypes.c_void_p()
        try:
            self.driver = ctypes.CDLL(DRIVER)
            self.call("cuInit", 0)
            self.call("cuDeviceGet", ctypes.byref(self._handle), number)
        except (OSError, RuntimeError) as cause:
            raise Unavailable(f"no GPU {number}: {cause}") from None
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(self._context), self._handle)

    def call(self, name: str, *arguments: object) -> None:
        if result := getattr(self.driver, name)(*arguments):
            text = ctypes.c_char_p()
            self.driver.cuGetErrorString(result, ctypes.byref(text))
            raise RuntimeError(f"{name} gave CUDA error {result}: {(text.value or b'unknown').decode()}")

    def make_current(self) -> None:
        self.call("cuCtxSetCurrent", self._context)

    def wait(self) -> None:
        """For every stream, whoever made it."""
        self.make_current()
        self.call("cuCtxSynchronize")

    def upload(self, values: NDArray[Any], memory: Memory) -> None:
        """A copy from pageable memory may return before it has arrived, and a framework's stream would not wait."""
        self.make_current()
        if values.nbytes:
            self.call("cuMemcpyHtoD_v2", ctypes.c_uint64(memory.address), ctypes.c_void_p(values.ctypes.data),
                      ctypes.c_size_t(values.nbytes))
        self.wait()

    def copy(self, source: Memory, target: Memory, size: int) -> None:
        self.make_current()
        self.call("cuMemcpyDtoD_v2", ctypes.c_uint64(target.address), ctypes.c_uint64(source.address),
                  ctypes.c_size_t(size))
        self.wait()

    def download(self, address: int, size: int) -> NDArray[np.uint8]:
        self.wait()
        values = np.empty(size, np.uint8)
        self.call("cuMemcpyDtoH_v2", ctypes.c_void_p(values.ctypes.data), ctypes.c_uint64(address),
                  ctypes.c_size_t(size))
        return values

    def describe(self, device: Any) -> None:
        """Fills an mdg_device."""
        name = ctypes.create_string_buffer(256)
        devices, processors, memory = ctypes.c_int(), ctypes.c_int(), ctypes.c_size_t()
        self.call("cuDeviceGetName", name, len(name), self._handle)
        self.call("cuDeviceGetCount", ctypes.byref(devices))
        self.call("cuDeviceGetAttribute", ctypes.byref(processors), _MULTIPROCESSOR_COUNT, self._handle)
        self.call("cuDeviceTotalMem_v2", ctypes.byref(memory), self._handle)
        ctypes.memset(ctypes.byref(device), 0, ctypes.sizeof(device))
        device.name = name.value
        device.device_count = devices.value
        device.processor_count = processors.value
        device.memory_bytes = memory.value


@functools.cache
def open_device(number: int) -> Device:
    return Device(number)
