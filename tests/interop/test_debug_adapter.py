"""The adapter under Microsoft's test client, which debug_adapter.mjs drives, and the extension."""

import json
import zipfile
from pathlib import Path

from harness import BUILD, ROOT, run, run_command


def test_microsofts_client_launches_and_attaches(tmp_path: Path) -> None:
    script = ROOT / "tests/interop/debug_adapter.mjs"
    run_command(["node", "--test", script], cwd=tmp_path, env={"BUILD": str(BUILD)})


def test_the_extension_has_what_its_manifest_names() -> None:
    version = run("--version").stdout.split()[1]
    with zipfile.ZipFile(BUILD / f"nestbox-{version}.vsix") as package:
        manifest = json.loads(package.read("extension/package.json"))
        assert manifest["version"] == version
        for name in manifest["main"], manifest["contributes"]["languages"][0]["configuration"]:
            assert package.read(f"extension/{name}")
