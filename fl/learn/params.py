"""The scenario's [data], [model] and [training] sections."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

Width = Annotated[int, Field(ge=1, le=4096)]


class DataParams(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """Which images the task learns from, and how they are dealt to users."""

    name: Literal["mnist-subset", "mnist", "fashion-mnist", "folder"] = Field(
        default="mnist-subset",
        description="The data set: the 13,000 bundled digits, all of MNIST or Fashion-MNIST, "
        "or a folder of images with one subfolder a class.",
    )
    dir: Path | None = Field(
        default=None,
        description="The folder of images, or the folder that holds MNIST's or Fashion-MNIST's "
        "four files; unset, those two are downloaded once to the user's cache.",
    )
    image_px: int | None = Field(
        default=None,
        ge=4,
        le=256,
        description="The side of the square that a folder's images are resized to; unset, "
        "their own median side, at most 64.",
    )
    split: Literal["even", "dirichlet", "shards"] = Field(
        default="even",
        description="How labels are spread over users: evenly, by a Dirichlet draw for each "
        "user, or in a few shards of sorted labels each.",
    )
    dirichlet_alpha: float = Field(
        default=0.5,
        ge=0.001,
        le=1e6,
        description="The Dirichlet split's concentration: the smaller, the more skewed.",
    )
    shards_per_user: int = Field(
        default=2, ge=1, le=1000, description="How many label shards each user holds."
    )
    validation_samples: int | None = Field(
        default=None,
        ge=10,
        description="How many validation images score each round; unset, the pool divided by "
        "the rounds, kept between 250 and 1,000.",
    )

    @model_validator(mode="after")
    def _folder_is_named(self) -> Self:
        if self.name == "folder" and self.dir is None:
            raise ValueError("data.name is folder: set data.dir to the folder of images")
        return self

    def ignored(self) -> dict[str, str]:
        """Each key that has no effect under the other values, and why."""
        keys = {}
        if self.name == "mnist-subset":
            keys["dir"] = "data.name is mnist-subset; set it to mnist, fashion-mnist or folder"
        if self.name != "folder":
            keys["image_px"] = f"data.name is {self.name}"
        if self.split != "dirichlet":
            keys["dirichlet_alpha"] = f"data.split is {self.split}"
        if self.split != "shards":
            keys["shards_per_user"] = f"data.split is {self.split}"
        return keys


class ModelParams(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """The network that the UAVs train."""

    name: Literal["cnn", "mlp", "resnet18", "resnet34", "resnet50"] = Field(
        default="cnn",
        description="A built-in model: the small CNN, the MLP or a torchvision ResNet.",
    )
    channels: tuple[Width, ...] = Field(
        default=(16, 32),
        min_length=1,
        max_length=6,
        description="The widths of the CNN's 3x3 convolutions; each halves the image's side.",
    )
    hidden: tuple[Width, ...] | None = Field(
        default=None,
        max_length=16,
        description="The widths of the hidden dense layers; unset, [64] for the CNN and "
        "[64, 64] for the MLP.",
    )
    factory: str | None = Field(
        default=None,
        description='Your own model, as "file.py:function": the function takes the sample shape '
        "(channels, height, width) and the class count, and returns a torch module.",
    )

    @property
    def dense_widths(self) -> tuple[int, ...]:
        """The hidden dense layers, with the model's own default filled in."""
        if self.hidden is not None:
            return self.hidden
        return (64,) if self.name == "cnn" else (64, 64)

    def ignored(self) -> dict[str, str]:
        """Each key that has no effect under the other values, and why."""
        if self.factory is not None:
            return dict.fromkeys(("name", "channels", "hidden"), "model.factory is set")
        unused = {"cnn": (), "mlp": ("channels",)}.get(self.name, ("channels", "hidden"))
        return dict.fromkeys(unused, f"model.name is {self.name}")


class TrainingParams(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """What a UAV does with its samples in one round."""

    epochs: int = Field(
        default=2, ge=1, le=1000, description="Passes that a UAV makes over its samples a round."
    )
    batch: int = Field(default=32, ge=1, le=65536, description="Samples in one gradient step.")
    optimizer: Literal["adam", "sgd"] = Field(
        default="adam", description="The local optimiser; its state starts afresh each round."
    )
    learning_rate: float = Field(
        default=0.002, gt=0, le=100, description="The optimiser's step size."
    )
    momentum: float = Field(default=0.0, ge=0, lt=1, description="SGD's momentum.")
    weight_decay: float = Field(
        default=0.0, ge=0, le=1, description="The L2 penalty added to each gradient."
    )
    precision: Literal["fp32", "bf16"] = Field(
        default="fp32",
        description="The arithmetic of training; bf16 needs hardware that has it. Weights and "
        "scoring are always fp32.",
    )

    def ignored(self) -> dict[str, str]:
        """Each key that has no effect under the other values, and why."""
        return {"momentum": "training.optimizer is adam"} if self.optimizer == "adam" else {}


MARKET_PAPER: dict[str, dict[str, Any]] = {
    "data": {"name": "mnist"},
    "training": {"epochs": 5},
}
SWARM_PAPER: dict[str, dict[str, Any]] = {
    "data": {"name": "mnist"},
    "model": {"name": "mlp"},
    "training": {"epochs": 1, "batch": 10, "optimizer": "sgd", "learning_rate": 0.01},
}
