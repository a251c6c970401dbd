//! Builds the dashboard's assets and embeds them, so that plain `cargo` makes one self-contained binary.

use std::{
    env,
    fmt::Write as _,
    fs,
    io::Write as _,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

const TARGET: &str = "wasm32-unknown-unknown";

const BROTLI_BUFFER: usize = 4096;
const BROTLI_WINDOW_BITS: u32 = 22;

type Asset = (String, Vec<u8>);

/// How hard the build works at making the assets small.
struct Effort {
    wasm_profile: &'static str,
    gzip_level: u32,
    brotli_quality: u32,
}

const RELEASE: Effort = Effort { wasm_profile: "wasm", gzip_level: 9, brotli_quality: 11 };
const DEVELOPMENT: Effort = Effort { wasm_profile: "wasm-dev", gzip_level: 2, brotli_quality: 1 };

fn main() -> Result<()> {
    // Relative, so that two checkouts sharing a target folder do not get each other's bundle.
    for input in ["Cargo.toml", "Cargo.lock", "app/Cargo.toml", "crates/domain/Cargo.toml", "style", "public"] {
        println!("cargo::rerun-if-changed=../{input}");
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let effort = if env::var("PROFILE")? == "release" { RELEASE } else { DEVELOPMENT };
    let mut assets = files_in(Path::new("../public"))?;
    assets.push((
        "linkwren.css".to_owned(),
        files_in(Path::new("../style"))?.into_iter().flat_map(|(_, css)| css).collect(),
    ));

    let installed = rustlib()?;
    if installed.join(TARGET).join("lib").exists() {
        assets.extend(browser_bundle(&out, &effort)?);
    } else {
        // So that adding the target is noticed.
        println!("cargo::rerun-if-changed={}", installed.display());
        println!(
            "cargo::warning=the {TARGET} target is not installed, so the dashboard is server-rendered only (no copy \
             buttons or live hints). For all of it: rustup target add {TARGET}"
        );
    }
    embed(&assets, &out, &effort)
}

/// In the order of their names.
fn files_in(folder: &Path) -> Result<Vec<Asset>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("reading {}", folder.display()))? {
        let entry = entry?;
        files.push((entry.file_name().to_string_lossy().into_owned(), fs::read(entry.path())?));
    }
    files.retain(|(name, _)| !name.starts_with('.'));
    files.sort();
    Ok(files)
}

fn rustlib() -> Result<PathBuf> {
    let sysroot = Command::new(env::var("RUSTC")?).args(["--print", "sysroot"]).output()?.stdout;
    Ok(Path::new(String::from_utf8(sysroot)?.trim()).join("lib/rustlib"))
}

fn browser_bundle(out: &Path, effort: &Effort) -> Result<Vec<Asset>> {
    // The outer cargo has locked its own folder. This one sits beside it, shared by every profile.
    let target_dir = out.ancestors().nth(4).unwrap_or(out).join("browser");
    // Both sides must erase view types or neither, or hydration breaks.
    let flags = if env::var_os("CARGO_CFG_ERASE_COMPONENTS").is_some() { "--cfg\x1ferase_components" } else { "" };
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo
        .args(["rustc", "--locked", "-p", "linkwren-app", "--lib", "--crate-type", "cdylib", "--features", "hydrate"])
        .args(["--profile", effort.wasm_profile, "--target", TARGET, "--target-dir"])
        .arg(&target_dir)
        .env("CARGO_BUILD_BUILD_DIR", &target_dir)
        .env("CARGO_BUILD_DEP_INFO_BASEDIR", Path::new(&env::var("CARGO_MANIFEST_DIR")?).parent().unwrap_or(out))
        .env("CARGO_ENCODED_RUSTFLAGS", flags);
    for leak in ["RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CLIPPY_ARGS", "CARGO_BUILD_TARGET"] {
        cargo.env_remove(leak);
    }
    ensure!(cargo.status()?.success(), "the browser bundle did not compile");

    let built = target_dir.join(TARGET).join(effort.wasm_profile);
    // Only the files that went into the bundle, so that an edit to a page does not make it again.
    for source in
        fs::read_to_string(built.join("linkwren_app.d"))?.split_whitespace().filter(|path| path.ends_with(".rs"))
    {
        println!("cargo::rerun-if-changed=../{source}");
    }

    let bound = out.join("bound");
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(built.join("linkwren_app.wasm"))
        .out_name("linkwren")
        .web(true)?
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(&bound)?;
    ["linkwren.js", "linkwren_bg.wasm"]
        .iter()
        .map(|name| Ok(((*name).to_owned(), fs::read(bound.join(name))?)))
        .collect()
}

/// Writes each asset three ways, and the table that `src/http/assets.rs` includes.
fn embed(assets: &[Asset], out: &Path, effort: &Effort) -> Result<()> {
    let (mut hash, mut table) = (Sha256::new(), String::new());
    for (name, bytes) in assets {
        hash.update(name);
        hash.update(bytes);
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(effort.gzip_level));
        gzip.write_all(bytes)?;
        let mut brotli =
            brotli::CompressorWriter::new(Vec::new(), BROTLI_BUFFER, effort.brotli_quality, BROTLI_WINDOW_BITS);
        brotli.write_all(bytes)?;
        write!(table, "Asset {{ name: {name:?}")?;
        for (field, bytes) in [("plain", bytes), ("gzip", &gzip.finish()?), ("brotli", &brotli.into_inner())] {
            fs::write(out.join(format!("{name}.{field}")), bytes)?;
            write!(table, ", {field}: include_bytes!(concat!(env!(\"OUT_DIR\"), \"/{name}.{field}\"))")?;
        }
        table.push_str(" },\n");
    }
    let hash: String = hash.finalize().iter().take(8).map(|byte| format!("{byte:02x}")).collect();
    Ok(fs::write(
        out.join("assets.rs"),
        format!("const HASH: &str = {hash:?};\nconst ASSETS: &[Asset] = &[\n{table}];\n"),
    )?)
}
