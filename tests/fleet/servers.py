"""Real servers on loopback, each with a configuration of its own."""

import os
import shutil
import socket
import urllib.error
import urllib.request

import tap

SCHEMA = (tap.SOURCE_DIR / "gather/tools/fleet/schema.sql").read_text()
MANUAL = (tap.SOURCE_DIR / "docs/fleet.md").read_text()
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))

CONFIG = """<yandex>
  <listen_host>127.0.0.1</listen_host><http_port>{port}</http_port>{more}
  <path>{folder}/data/</path><mark_cache_size>100000000</mark_cache_size><timezone>UTC</timezone>
  <logger><level>error</level><log>{folder}/log</log></logger>
  <users_config>{folder}/users.xml</users_config><default_profile>default</default_profile>
</yandex>"""
USER = """<{0}><password>{1}</password><profile>{2}</profile><quota>default</quota>
  <networks><ip>127.0.0.1</ip></networks></{0}>"""
USERS = f"""<yandex>
  <profiles><default/><reading><readonly>1</readonly></reading></profiles><quotas><default/></quotas>
  <users>{USER.format("default", "", "default")}{USER.format("writer", "WRITER_PASSWORD", "default")}
    {USER.format("reader", "secret", "reading")}</users>
</yandex>"""


def find_server(name):
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    assert path, f"{name} is not installed"
    return path


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for_port(process, port):
    def is_open():
        assert process.poll() is None, f"{process.args} ended"
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    tap.wait_until(is_open, f"port {port}")


def make_certificate(case, name="IP:127.0.0.1"):
    """Returns the paths of a self-signed certificate and of its key."""
    paths = case.dir / "certificate.pem", case.dir / "key.pem"
    case.command("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes",
                 "-subj", "/CN=test", "-addext", f"subjectAltName={name}", "-out", paths[0], "-keyout", paths[1])
    return paths


class ClickHouse:
    """Runs until CASE ends. MORE is XML for its configuration."""

    def __init__(self, case, name="clickhouse", more=""):
        folder, self.port = case.dir / name, find_free_port()
        self.url = f"http://127.0.0.1:{self.port}/"
        folder.mkdir()
        (folder / "config.xml").write_text(CONFIG.format(port=self.port, folder=folder, more=more))
        (folder / "users.xml").write_text(USERS)
        self.process = case.spawn(find_server("clickhouse-server"), f"--config-file={folder}/config.xml", cwd=folder)
        wait_for_port(self.process, self.port)

    def ask(self, sql):
        try:
            return OPENER.open(self.url, sql.encode(), tap.TIMEOUT).read().decode().strip()
        except urllib.error.HTTPError as error:
            raise AssertionError(error.read().decode()) from None


def start_two_shards(case):
    """Returns two servers with a table `shard`. On the first, gprof_stalls is a Distributed table over both."""
    ports = find_free_port(), find_free_port()
    shards = "".join(f"<shard><replica><host>127.0.0.1</host><port>{port}</port></replica></shard>" for port in ports)
    cluster = f"<remote_servers><fleet>{shards}</fleet></remote_servers>"
    pair = [ClickHouse(case, f"shard-{port}", f"<tcp_port>{port}</tcp_port>{cluster}") for port in ports]
    for server in pair:
        server.ask(SCHEMA.replace("gprof_stalls", "shard"))
    pair[0].ask("CREATE TABLE gprof_stalls AS shard ENGINE = Distributed(fleet, default, shard, rand())")
    return pair
