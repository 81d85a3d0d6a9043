import numpy as np

from app.library import Library
from engine_ext import Adapter
from engine_ext.weights.model_file import open_model
from engine_ext.weights.writer import write_gguf
from tests.support.gguf_files import f32_tensor
from ui.window.library.adapters import AdapterList


def test_an_adapter_is_checked_remembered_with_its_scale_and_removed(user, library, tmp_path):
    columns, rows = open_model(library[0].path).tensors["blk.0.attn_q.weight"].shape
    shapes = {"a": (2, columns), "b": (rows, 2)}
    tensors = [f32_tensor(f"blk.0.attn_q.weight.lora_{k}", np.ones(v)) for k, v in shapes.items()]
    path = tmp_path / "style.gguf"
    write_gguf(path, {"general.architecture": "llama", "adapter.type": "lora"}, tensors)
    user.click("Models")
    user.click("Memory plan and settings", 0)
    (adapters,) = user.visible(AdapterList)
    adapters.add(library[1].path)
    user.wait_to_see("not a LoRA adapter")
    adapters.add(path)
    user.type("Scale of style.gguf", "2", enter=True)
    user.click("Reload with these settings")
    models = user.window.models
    user.wait(lambda: models.loaded and models.loaded.options.lora == (Adapter(path, 2),))
    user.wait(lambda: Library().entries()[0].options == {"lora": [f"{path}:2"]})
    user.click("Remove style.gguf")
    user.wait(lambda: Library().entries()[0].options == {})
