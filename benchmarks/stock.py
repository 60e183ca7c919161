"""The baseline: XLM-R base on every sentence, and SigLIP B/16 and OWL-ViT B/32 on every image.

All run in fp32 at their own input sizes, batched, with no heads. Sentences are already split, and sorted by length.
"""

from collections.abc import Sequence
from itertools import batched

import open_clip
import torch
from PIL import Image
from torchvision import transforms
from transformers import AutoModel, AutoTokenizer, OwlViTForObjectDetection

from mmee.backbones import get_detector_backbone, get_image_backbone
from mmee.backbones.hub import CheckpointFiles
from mmee.config import Checkpoint, VisionConfig

_XLM_R = Checkpoint(name="FacebookAI/xlm-roberta-base", revision="e73636d4f797dec63c3081bb6ed5c7b0bb3f2089")
_SENTENCE_BATCH_SIZE = 16
_IMAGE_BATCH_SIZE = 4


def _fetch_directory(files: CheckpointFiles) -> str:
    paths = [files.fetch_file(name) for name in (files.weights_filename, *files.other_filenames)]
    return str(paths[0].parent)


class StockBackbones:
    def __init__(self, device: str) -> None:
        self._device = torch.device(device)
        self._batch_factor = 1 if self._device.type == "cpu" else 8
        directory = _fetch_directory(CheckpointFiles(_XLM_R, "model.safetensors", ["config.json", "tokenizer.json"]))
        self._tokenizer = AutoTokenizer.from_pretrained(directory)
        self._text_model = AutoModel.from_pretrained(directory, add_pooling_layer=False).eval().to(device)

        directory = _fetch_directory(get_image_backbone(VisionConfig()).files)
        siglip, siglip_transform = open_clip.create_model_from_pretrained(f"local-dir:{directory}")
        directory = _fetch_directory(get_detector_backbone(VisionConfig()).files)
        detector = OwlViTForObjectDetection.from_pretrained(directory).owlvit.vision_model
        detector_transform = transforms.Compose(
            [
                transforms.Resize([detector.config.image_size] * 2, transforms.InterpolationMode.BICUBIC),
                transforms.ToTensor(),
                transforms.Normalize(open_clip.OPENAI_DATASET_MEAN, open_clip.OPENAI_DATASET_STD),
            ]
        )
        self._image_models = [
            (siglip.visual.eval().to(device), siglip_transform),
            (detector.eval().to(device), detector_transform),
        ]

    @torch.inference_mode()
    def __call__(self, sentences: Sequence[str], image_paths: Sequence[str]) -> None:
        lengths = [len(ids) for ids in self._tokenizer(list(sentences))["input_ids"]]
        ordered = [sentence for _, sentence in sorted(zip(lengths, sentences, strict=True))]
        for batch in batched(ordered, _SENTENCE_BATCH_SIZE * self._batch_factor, strict=False):
            tokens = self._tokenizer(list(batch), padding=True, truncation=True, return_tensors="pt")
            self._text_model(**tokens.to(self._device))
        for paths in batched(image_paths, _IMAGE_BATCH_SIZE * self._batch_factor, strict=False):
            images = [Image.open(path).convert("RGB") for path in paths]
            for model, transform in self._image_models:
                model(torch.stack([transform(image) for image in images]).to(self._device))
        if self._device.type == "cuda":
            torch.cuda.synchronize(self._device)
