"""Manifests of earlier format versions, in today's form."""

from typing import Any

_SHARE_PRIOR_OF_VERSION_1 = 1.5


def upgrade_manifest(manifest: dict[str, Any]) -> dict[str, Any]:
    """Versions 1 and 2 have one `settings` for the network and the catalogue. Keys that a part lacks are ignored."""
    if manifest["format_version"] > 2:
        return manifest
    settings = manifest["settings"]
    template = settings.get("questions")
    config = settings | ({"reader": "questions", "pair_template": template} if template else {})
    # Their exported head adds the share prior itself.
    prior = settings.get("share_trust", _SHARE_PRIOR_OF_VERSION_1) if manifest["kind"] == "checkpoint" else 0
    return manifest | {"config": config, "profile": settings, "decoding": manifest["decoding"] | {"share_prior": prior}}
