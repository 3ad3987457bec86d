"""The part of torchvision that turns images into tensors, for where torchvision is missing.

Any other name raises as the missing package would, which leaves its points undecided.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from types import ModuleType
from typing import Any, NoReturn

import numpy as np
import torch
from PIL import Image

from lessongrader.kernel.habits import patching


def to_image(image: Any) -> Any:
    """Channels first, with its values as they are."""
    if torch.is_tensor(image):
        return image if image.ndim > 2 else image[None]
    return torch.from_numpy(np.atleast_3d(np.array(image)).transpose(2, 0, 1).copy())


def to_dtype(image: Any, dtype: Any = torch.float32, scale: bool = False) -> Any:
    if scale and image.dtype == torch.uint8 and dtype.is_floating_point:
        return image.to(dtype).mul_(1 / 255)
    if scale and image.dtype.is_floating_point and dtype == torch.uint8:
        return image.mul(256 - 1e-3).to(dtype)
    return image.to(dtype)


def convert_image_dtype(image: Any, dtype: Any = torch.float32) -> Any:
    return to_dtype(image, dtype, scale=True)


def to_tensor(pic: Any) -> Any:
    if torch.is_tensor(pic):
        raise TypeError(f"pic should be PIL Image or ndarray. Got {type(pic)}")
    image = to_image(pic)
    return image.to(torch.get_default_dtype()).div_(255) if image.dtype == torch.uint8 else image


def to_pil_image(pic: Any, mode: str | None = None) -> Any:
    pixels = to_image(pic).permute(1, 2, 0).squeeze(2).numpy(force=True)
    image = Image.fromarray((pixels * 255).astype(np.uint8) if pixels.dtype.kind == "f" else pixels)
    return image.convert(mode)


def normalize(tensor: Any, mean: Any, std: Any, inplace: bool = False) -> Any:
    if not (torch.is_tensor(tensor) and tensor.is_floating_point()):
        raise TypeError("Normalize needs a tensor of floats. Put ToTensor() before it.")
    shift, scale = (
        torch.as_tensor(each, dtype=tensor.dtype, device=tensor.device).view(-1, 1, 1)
        for each in (mean, std)
    )
    return (tensor if inplace else tensor.clone()).sub_(shift).div_(scale)


def resize(img: Any, size: Any, antialias: bool = True) -> Any:
    """Bilinear. One number is the length of the shorter side."""
    height, width = img.shape[-2:] if torch.is_tensor(img) else img.size[::-1]
    if len(sides := np.atleast_1d(size).tolist()) == 1:
        sides = [int(sides[0] * each / min(height, width)) for each in (height, width)]
    if not torch.is_tensor(img):
        return img.resize(sides[::-1], Image.Resampling.BILINEAR)
    planes = img.reshape(-1, 1, height, width).float()
    made = torch.nn.functional.interpolate(planes, sides, mode="bilinear", antialias=antialias)
    made = made if img.is_floating_point() else made.round()
    return made.reshape(*img.shape[:-2], *sides).to(img.dtype)


def to_grayscale(img: Any, num_output_channels: int = 1) -> Any:
    if not torch.is_tensor(img):
        return img.convert("L").convert("RGB" if num_output_channels == 3 else "L")
    if img.shape[-3] == 3:
        red, green, blue = img.split(1, -3)
        img = (0.2989 * red + 0.587 * green + 0.114 * blue).to(img.dtype)
    return img.repeat_interleave(num_output_channels, -3)


def make_grid(tensor: Any, nrow: int = 8, padding: int = 2, **options: Any) -> Any:
    images = torch.stack(tensor) if isinstance(tensor, list) else tensor
    images = images.reshape(-1, *to_image(images).shape[-3:]).expand(-1, 3, -1, -1)
    if options.get("normalize"):
        images = (images - images.min()) / (images.max() - images.min()).clamp(min=1e-5)
    pad = partial(torch.nn.functional.pad, value=options.get("pad_value", 0))
    across = min(nrow, len(images))
    down = math.ceil(len(images) / across)
    cells = pad(images, (padding, 0, padding, 0, 0, 0, 0, across * down - len(images)))
    grid = cells.unflatten(0, (down, across)).permute(2, 0, 3, 1, 4).flatten(3).flatten(1, 2)
    return pad(grid, (0, padding, 0, padding))


class Compose:
    def __init__(self, transforms: Sequence[Callable[[Any], Any]]) -> None:
        self.transforms = transforms

    def __call__(self, image: Any) -> Any:
        for transform in self.transforms:
            image = transform(image)
        return image


class _Transform(torch.nn.Module):  # type: ignore[misc]
    """A function with all its arguments but the image."""

    function: Callable[..., Any]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()
        self._args, self._kwargs = args, kwargs

    def __call__(self, image: Any) -> Any:
        return type(self).function(image, *self._args, **self._kwargs)


def _missing(name: str) -> NoReturn:
    if name.startswith("_"):
        raise AttributeError(name)
    raise ModuleNotFoundError(f"No module named 'torchvision', which {name} needs")


def _add(name: str, **members: object) -> ModuleType:
    return patching.add_module(f"torchvision{name}", __getattr__=_missing, **members)


def install() -> None:
    functions: dict[str, Callable[..., Any]] = {
        "ConvertImageDtype": convert_image_dtype,
        "Grayscale": to_grayscale,
        "Lambda": lambda image, lambd: lambd(image),
        "Normalize": normalize,
        "PILToTensor": to_image,
        "Resize": resize,
        "ToDtype": to_dtype,
        "ToImage": to_image,
        "ToPILImage": to_pil_image,
        "ToPureTensor": lambda image: image,
        "ToTensor": to_tensor,
    }
    classes = {
        name: type(name, (_Transform,), {"function": each, "__module__": "torchvision.transforms"})
        for name, each in functions.items()
    } | {"Compose": Compose}
    functional = {each.__name__: each for each in functions.values()} | {"pil_to_tensor": to_image}
    v2 = _add(
        ".transforms.v2", functional=_add(".transforms.v2.functional", **functional), **classes
    )
    transforms = _add(
        ".transforms", v2=v2, functional=_add(".transforms.functional", **functional), **classes
    )
    _add(
        "",
        __version__="0",
        transforms=transforms,
        datasets=_add(".datasets"),
        models=_add(".models"),
        utils=_add(".utils", make_grid=make_grid),
    )
