"""Behind a real nginx, set up as docs/admin.md says."""

import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from meltscope.model.simulate import simulate
from tests.app.pages.live import plotted, watched_page
from tests.app.running import csv_bytes, free_port, new_session, running_server, wait_until

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
GUIDE = Path(__file__).parents[3] / "docs" / "admin.md"


@contextmanager
def nginx(folder, port, upstream):
    location = re.search("```nginx(.*?)```", GUIDE.read_text(), re.S)[1]
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(
        f"""daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
        http {{
            access_log off; {"".join(f"{kind}_temp_path {kind};" for kind in kinds)}
            server {{ listen 127.0.0.1:{port}; {location.replace("8050", str(upstream))} }}
        }}"""
    )
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until(lambda: (folder / "nginx.pid").exists(), 30)
            yield
        finally:
            process.terminate()


@pytest.mark.skipif(not NGINX, reason="nginx is not installed")
def test_upload_fit_and_export_under_a_prefix(browser, tmp_path):
    port = free_port()
    upstream, url = free_port(besides=port), f"http://127.0.0.1:{port}/meltscope"
    with (
        nginx(tmp_path, port, upstream),
        running_server(tmp_path / "data", "--public-url", url, port=upstream) as server,
        new_session() as stranger,
        watched_page(browser, url) as page,  # A request outside the prefix fails the test.
    ):
        assert server.link.startswith(f"{url}/?token=")
        assert stranger.get(f"{url}/healthz").status_code == 200
        assert stranger.get(f"{url}/").status_code == 401
        assert stranger.get(server.link, headers={"Host": "other.example"}).status_code == 403

        page.goto(server.link)
        assert page.url == f"{url}/"
        with page.expect_file_chooser() as chooser:
            page.locator("#choose-files").click()
        # Larger than nginx accepts by default.
        content = csv_bytes(simulate(30).table.assign(description="long " * 200))
        chooser.value.set_files({"name": "a b%.csv", "mimeType": "text/csv", "buffer": content})
        page.get_by_role("button", name="Fit all 30 proteins").click()
        expect(page.locator("#answer")).to_contain_text("against vehicle", timeout=120_000)
        page.reload()
        plotted(page, "overview-curves", "SIM")

        archive = f"{url}/archive/{re.search('/data/([0-9a-f]+)', page.url)[1]}"
        assert page.request.get(archive).body().startswith(b"PK")
        assert stranger.get(archive).status_code == 401
