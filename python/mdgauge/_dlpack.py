"""Arrays to and from any framework. On the device they pass by DLPack, as addresses."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._cuda import Device, Memory, open_device

DEVICE_TYPE = 2  # kDLCUDA
_MANAGED_TYPE = 13  # kDLCUDAManaged
_KINDS = {0: "i", 1: "u", 2: "f"}  # kDLInt, kDLUInt, kDLFloat


class _Tensor(ctypes.Structure):
    """DLTensor, with which a DLManagedTensor begins. Strides count items, and NULL stands for C's order."""

    _fields_ = [("data", ctypes.c_void_p), ("device_type", ctypes.c_int32), ("device_id", ctypes.c_int32),
                ("ndim", ctypes.c_int32), ("code", ctypes.c_uint8), ("bits", ctypes.c_uint8),
                ("lanes", ctypes.c_uint16), ("shape", ctypes.POINTER(ctypes.c_int64)),
                ("strides", ctypes.POINTER(ctypes.c_int64)), ("byte_offset", ctypes.c_uint64)]


_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi))


def _tensor_in(capsule: object) -> _Tensor:
    return _Tensor.from_address(_capsule_pointer(capsule, b"dltensor"))


class _Addressed:
    """Lets NumPy describe device memory, which it never reads, and keep it alive."""

    def __init__(self, memory: Memory, like: NDArray[Any]) -> None:
        self.memory = memory
        self.__array_interface__ = {"version": 3, "data": (memory.address, False), "shape": like.shape,
                                    "typestr": like.dtype.str}


class DeviceArray:
    """A contiguous array on the GPU, for `from_dlpack` of PyTorch, JAX, Warp or CuPy. It is ready on every stream."""

    def __init__(self, device: Device, values: NDArray[Any]) -> None:
        self.shape: tuple[int, ...] = values.shape
        self.dtype: np.dtype[Any] = values.dtype
        self._device = device
        device.make_current()
        self._memory = Memory(device, values.nbytes)
        self._description = np.asarray(_Addressed(self._memory, values))
        self.write(values)

    def write(self, values: NDArray[Any]) -> None:
        self._device.upload(np.ascontiguousarray(values, self.dtype).reshape(self.shape), self._memory)

    def copy_from(self, other: "DeviceArray") -> None:
        self._device.copy(other._memory, self._memory, self._description.nbytes)

    def __dlpack_device__(self) -> tuple[int, int]:
        return DEVICE_TYPE, self._device.number

    def __dlpack__(self, *, stream: object = None, max_version: object = None,
                   dl_device: tuple[int, int] | None = None, copy: bool | None = None) -> object:
        """The capsule is NumPy's with the device put right, so that its deleter is C code that any thread may call."""
        if copy or (dl_device and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("mdgauge's device arrays are only lent where they are; copy the imported array")
        capsule = self._description.__dlpack__()
        tensor = _tensor_in(capsule)
        tensor.device_type, tensor.device_id = self.__dlpack_device__()
        return capsule


def _download(array: Any) -> NDArray[Any]:
    """The capsule is not consumed, so its own destructor gives the array back."""
    capsule = array.__dlpack__()
    tensor = _tensor_in(capsule)
    if tensor.code not in _KINDS or tensor.lanes != 1:
        raise TypeError(f"cannot read an array of DLPack's type code {tensor.code}; give float32 or float64")
    dtype = np.dtype(f"{_KINDS[tensor.code]}{tensor.bits // 8}")
    shape = [tensor.shape[axis] for axis in range(tensor.ndim)]
    if 0 in shape:
        return np.empty(shape, dtype)
    items = [tensor.strides[axis] if tensor.strides else np.prod(shape[axis + 1:]) for axis in range(tensor.ndim)]
    strides = [int(count) * dtype.itemsize for count in items]
    reaches = [(length - 1) * stride for length, stride in zip(shape, strides, strict=True)]
    before = -sum(reach for reach in reaches if reach < 0)
    size = sum(map(abs, reaches)) + dtype.itemsize
    raw = open_device(tensor.device_id).download(tensor.data + tensor.byte_offset - before, size)
    return np.ndarray(shape, dtype, raw, before, strides)


def to_host(array: Any) -> NDArray[Any]:
    """A number, or any framework's array, once all the work that makes it is done."""
    if isinstance(array, np.ndarray):
        return array
    if hasattr(array, "detach"):  # PyTorch lends no tensor that is in a graph
        array = array.detach()
    if hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] in (DEVICE_TYPE, _MANAGED_TYPE):
        return _download(array)
    return np.asarray(array)


def wait_for(array: Any) -> None:
    """JAX may return before its work is even on a stream."""
    if hasattr(array, "block_until_ready"):
        array.block_until_ready()
