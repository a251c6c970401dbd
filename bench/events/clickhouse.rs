//! Counting in ClickHouse. Here every program may use both cores.

use std::{
    fmt::Write as _,
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::Stdio,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use jiff::{Timestamp, civil::Date};

use super::{
    overview::{AGENTS, country, day},
    zipf,
};
use crate::{
    node::Node,
    process::{Process, free_port, on_both_cores, wait_for},
    score::{Board, Goal},
};

const MESSAGE_CLICKS: usize = 1000;
/// Half a minute of the reference design's peak.
const MESSAGES: usize = 10_000;
/// A year of such days is 100 million clicks.
const MESSAGES_A_DAY: usize = 274;
const FIRST_LINK: usize = 1 << 40;

async fn start(node: &Node, program: &str, arguments: String, port: u16) -> Result<Process> {
    let mut command = on_both_cores(program);
    let running =
        command.args(arguments.split(' ')).current_dir(node.path("")).stdout(Stdio::null()).stderr(Stdio::null());
    let running = Process(running.spawn()?);
    wait_for(program, async || Ok(TcpStream::connect(("127.0.0.1", port)).is_ok())).await.map(|()| running)
}

fn ask(port: u16, statement: &str) -> Result<String> {
    let (mut server, mut reply) = (TcpStream::connect(("127.0.0.1", port))?, String::new());
    write!(server, "POST / HTTP/1.0\r\nContent-Length: {}\r\n\r\n{statement}", statement.len())?;
    server.read_to_string(&mut reply)?;
    let body = reply.split_once("\r\n\r\n").filter(|(head, _)| head.contains(" 200 ")).context(reply.clone())?.1;
    Ok(body.trim().to_owned())
}

/// Messages as a node makes them, of clicks by Zipf's law at one time.
fn publish(port: u16, messages: usize, links: usize, time: &str) -> Result<()> {
    let mut broker = TcpStream::connect(("127.0.0.1", port))?;
    let mut receipts = BufReader::new(broker.try_clone()?).lines();
    broker.write_all(b"CONNECT {\"headers\":true,\"verbose\":false}\r\nSUB done 1\r\n")?;
    for _ in 0..messages {
        let (batch, mut lines) = (rand::random::<u64>(), String::new());
        for index in 0..MESSAGE_CLICKS {
            // So that popularity has nothing to do with where a link is stored.
            let link = FIRST_LINK + zipf(links) * 7919 % links;
            let (visitor, agent) = (rand::random::<i64>(), AGENTS[zipf(AGENTS.len())]);
            writeln!(
                lines,
                r#"{{"id":"{batch:x}-{index:x}","time":"{time}","link_id":{link},"code":"{link:x}","visitor":{visitor},"country":"{}","referrer":"site{}.example","user_agent":"{agent}","head":false,"prefetch":false,"crawler_range":false,"scanning":false}}"#,
                country(zipf(150)),
                zipf(500),
            )?;
        }
        let span = format!(r#"{{"events":{MESSAGE_CLICKS},"from":"{time}","to":"{time}"}}"#);
        let (head, body) =
            (format!("NATS/1.0\r\nLinkwren-Span: {span}\r\n\r\n"), zstd::encode_all(lines.as_bytes(), 1)?);
        let command = format!("HPUB linkwren.clicks done {} {}\r\n{head}", head.len(), head.len() + body.len());
        broker.write_all(&[command.as_bytes(), &body, b"\r\n"].concat())?;
        let is_receipt = |line: &std::io::Result<String>| line.as_ref().is_ok_and(|line| line.contains("\"seq\""));
        receipts.find(is_receipt).context("the broker did not take a message")??;
    }
    Ok(())
}

/// In seconds, of both cores together.
fn idle() -> Result<f64> {
    Ok(std::fs::read_to_string("/proc/stat")?.split_whitespace().nth(4).context("no idle time")?.parse::<f64>()?
        / 100.0)
}

struct Drain {
    /// Until the log is empty, and until the totals have it all.
    seconds: [f64; 2],
    /// Of the first of those.
    idle_share: f64,
    workers_cpu: f64,
}

async fn drain(node: &Node, workers: usize) -> Result<Drain> {
    let (began, was_idle) = (Instant::now(), idle()?);
    let workers: Vec<Process> = (0..workers).map(|_| node.worker()).collect::<Result<_>>()?;
    let until_zero = async |metric: &str| {
        while node.metric(metric).await.unwrap_or(1.0) > 0.0 {
            ensure!(began.elapsed() < Duration::from_secs(900), "{metric} never reached 0");
            tokio::time::sleep(Duration::from_millis(600)).await;
        }
        Ok(began.elapsed().as_secs_f64())
    };
    let drained = until_zero("click_log_backlog{consumer=\"rollups\"}").await?;
    let idle_share = (idle()? - was_idle) / 2.0 / drained;
    let folded = until_zero("click_fold_lag_seconds").await?;
    until_zero("click_log_backlog{consumer=\"archive\"}").await?;
    Ok(Drain {
        seconds: [drained, folded],
        idle_share,
        workers_cpu: workers.iter().map(Process::cpu).sum::<Result<f64>>()?,
    })
}

pub async fn clickhouse(node: &mut Node, links: usize, board: &mut Board) -> Result<()> {
    let (port, nats) = (free_port()?, free_port()?);
    std::fs::write(node.path("config.xml"), include_str!("../../deploy/local-clickhouse.xml"))?;
    let arguments =
        format!("--config-file=config.xml -- --http_port={port} --path={}/", node.path("clickhouse").display());
    let server = start(node, "clickhouse-server", arguments, port).await?;
    let _broker = start(node, "nats-server", format!("-a 127.0.0.1 -p {nats} -js -sd nats"), nats).await?;
    node.set("LINKWREN_CLICKHOUSE_URL", format!("http://127.0.0.1:{port}/default"));
    node.set("LINKWREN_NATS_URL", format!("nats://127.0.0.1:{nats}"));
    node.set("LINKWREN_ROLES", "redirect,web".to_owned());
    let fill = format!(
        "WITH new AS (INSERT INTO links (id, code, destination, creator_id, created_at)
            SELECT id, 'link-' || (id - {FIRST_LINK}), 'https://example.com/' || id, 1, 0 FROM generate_series({FIRST_LINK}, {FIRST_LINK} + {links} - 1) id RETURNING *)
        INSERT INTO listings (link_id, owner_id, created_at, standing, tags, target, search) SELECT id, 1, 0, 'live', '', destination, destination FROM new"
    );
    node.numbers(fill.leak()).await?;
    node.numbers("VACUUM ANALYZE").await?;
    node.serve(false).await?;
    wait_for("the stream is made", async || Ok(node.metric("click_log_backlog{consumer=\"rollups\"}").await.is_ok()))
        .await?;

    publish(nats, MESSAGES_A_DAY, links, &format!("{}T12:00:00Z", day(1)))?;
    drain(node, 1).await?;
    let number = |day: String| day.replace('-', "");
    for back in 2..=365 {
        let (to, from) = (number(day(back)), number(day(1)));
        let copy = format!(
            "SELECT link, toInt64({to}), version, clicks, bots, visitors, detail FROM rollups WHERE day = {from}"
        );
        ask(port, &format!("INSERT INTO rollups {copy}"))?;
    }
    wait_for("the merges end", async || Ok(ask(port, "SELECT count() FROM system.merges")? == "0")).await?;
    board.add("Clicks stored", ask(port, "SELECT sum(clicks) FROM rollups")?.parse()?, "", Goal::None);
    let first: Date = day(365).parse()?;
    for (which, code) in [("the busiest link", "link-0"), ("the thousandth", &format!("link-{}", 999 * 7919 % links))] {
        let (path, mut times) = (format!("/v1/links/{code}/stats?from={first}"), Vec::new());
        for _ in 0..21 {
            let began = Instant::now();
            node.api("GET", &path, "", 200).await?;
            times.push(began.elapsed());
        }
        times.sort_unstable();
        board.add(&format!("  a year of {which}, median"), times[10].as_secs_f64() * 1000.0, "ms", Goal::AtMost(100.0));
    }

    let (clicks, mut alone) = ((MESSAGES * MESSAGE_CLICKS) as f64, None);
    for workers in [1, 2] {
        publish(nats, MESSAGES, links, &format!("{:.6}", Timestamp::now()))?;
        let before = server.cpu()?;
        let Drain { seconds: [drained, folded], idle_share, workers_cpu } = drain(node, workers).await?;
        let server_cpu = server.cpu()? - before;
        board.add(&format!("Workers: {workers}. Clicks drained a second"), clicks / drained, "", Goal::None);
        board.add("  as a multiple of one worker's", *alone.get_or_insert(drained) / drained, "", Goal::None);
        board.add("  the cores were idle for", idle_share * 100.0, "%", Goal::None);
        board.add("  the totals had them after a further", folded - drained, "s", Goal::AtMost(60.0));
        board.add(
            "  for each CPU-second of workers and ClickHouse",
            clicks / (workers_cpu + server_cpu),
            "",
            Goal::AtLeast(150_000.0),
        );
        board.add(
            "  ClickHouse's share of that time",
            server_cpu * 100.0 / (workers_cpu + server_cpu),
            "%",
            Goal::None,
        );
    }
    let counted = node.numbers("SELECT CAST(SUM(clicks) AS BIGINT) FROM listings").await?[0] as usize;
    let off_by = counted.abs_diff((2 * MESSAGES + MESSAGES_A_DAY) * MESSAGE_CLICKS);
    board.add("Clicks lost or counted twice", off_by as f64, "", Goal::AtMost(0.0));
    Ok(())
}
