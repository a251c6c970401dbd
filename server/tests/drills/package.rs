//! The Debian package, installed with dpkg. That happens in a mount namespace of its own, over copies of the system's
//! folders, so the machine stays as it is. There is no systemd in there: its part is played from the unit's own lines.

use std::process::Command;

use crate::support::free_port;

const SCRIPT: &str = r#"
set -eux
mount -t tmpfs tmpfs layers
for folder in etc usr var/lib var/log; do
  mkdir -p "layers/$folder/upper" "layers/$folder/work"
  mount -t overlay overlay -o "lowerdir=/$folder,upperdir=$PWD/layers/$folder/upper,workdir=$PWD/layers/$folder/work" "/$folder"
done
mount -t tmpfs tmpfs /run
unit=/usr/lib/systemd/system/linkwren.service settings=/etc/linkwren/linkwren.toml
line() { sed -n "s/^$1=//p" $unit; }
as_service() { setpriv --reuid "$(line User)" --regid "$(line User)" --clear-groups env -i -C "$(line WorkingDirectory)" "$@"; }

dpkg --install ./*.deb
systemd-analyze verify $unit
test "$(stat -c '%U %G %a' $settings)" = 'root linkwren 640'
printf 'data_dir = "/var/lib/linkwren"\nlisten = "127.0.0.1:%s"\n' "$1" >$settings
echo plum-orbit-canoe-71 | as_service /usr/bin/linkwren --config $settings user add a@example.com --password-stdin
printf 'code,url\nmenu,https://example.com/menu\n' >/var/lib/linkwren/links.csv
as_service /usr/bin/linkwren --config $settings import links.csv --owner a@example.com

dpkg --install ./*.deb
as_service $(line ExecStart) &
curl --silent --head --noproxy '*' --retry 30 --retry-delay 1 --retry-connrefused "http://127.0.0.1:$1/menu"

dpkg --purge linkwren
test ! -e /usr/bin/linkwren
test -s /var/lib/linkwren/linkwren.db
"#;

#[test]
fn the_package_installs_serves_keeps_its_settings_in_an_upgrade_and_its_links_in_a_purge() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("layers")).unwrap();
    let mut pack = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/deb"));
    pack.arg(env!("CARGO_BIN_EXE_linkwren")).arg(folder.path()).env("DPKG_DEB_COMPRESSOR_TYPE", "none");
    assert!(pack.status().unwrap().success());

    let mut drill = Command::new(if rustix::process::geteuid().is_root() { "env" } else { "sudo" });
    // Its own process ids too, so that the server ends with the script.
    drill.args([
        "unshare",
        "--mount",
        "--pid",
        "--fork",
        "--mount-proc",
        "sh",
        "-c",
        SCRIPT,
        "drill",
        &free_port().to_string(),
    ]);
    let output = drill.current_dir(folder.path()).output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && said.contains("location: https://example.com/menu"), "{said}");
}
