//! How a client says where it wants to go before it speaks HTTP: with SOCKS 5, with CONNECT, or not at all.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

const SOCKS_VERSION: u8 = 5;
const TLS_HANDSHAKE: u8 = 0x16;
const MAX_HEAD_BYTES: u64 = 64 << 10;

pub type Stream = BufReader<TcpStream>;

/// Leaves the stream at the start of its HTTP or TLS. Returns the `host:port` that was asked for, if one was.
pub async fn open(stream: &mut Stream) -> io::Result<Option<String>> {
    match stream.fill_buf().await? {
        [SOCKS_VERSION, ..] => socks(stream).await.map(Some),
        start if start.starts_with(b"CONNECT ") => connect(stream).await.map(Some),
        _ => Ok(None),
    }
}

/// A hook's message starts with the count of its parts, whose first byte is 0.
pub async fn is_from_hook(stream: &mut Stream) -> io::Result<bool> {
    Ok(stream.fill_buf().await?.starts_with(&[0]))
}

pub async fn starts_tls(stream: &mut Stream) -> io::Result<bool> {
    Ok(stream.fill_buf().await?.starts_with(&[TLS_HANDSHAKE]))
}

async fn connect(stream: &mut Stream) -> io::Result<String> {
    let mut lines = (&mut *stream).take(MAX_HEAD_BYTES).lines();
    let first = lines.next_line().await?.unwrap_or_default();
    while lines.next_line().await?.is_some_and(|line| !line.is_empty()) {}
    stream.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n").await?;
    Ok(first.split(' ').nth(1).unwrap_or_default().to_owned())
}

async fn socks(stream: &mut Stream) -> io::Result<String> {
    let [_, methods] = stream.read_u16().await?.to_be_bytes();
    stream.read_exact(&mut vec![0; methods.into()]).await?;
    stream.write_all(&[SOCKS_VERSION, 0]).await?;

    let host = match stream.read_u32().await?.to_be_bytes() {
        [.., 1] => Ipv4Addr::from(stream.read_u32().await?).to_string(),
        [.., 4] => format!("[{}]", Ipv6Addr::from(stream.read_u128().await?)),
        _ => {
            let mut name = vec![0; stream.read_u8().await?.into()];
            stream.read_exact(&mut name).await?;
            String::from_utf8_lossy(&name).into_owned()
        }
    };
    let port = stream.read_u16().await?;
    stream.write_all(&[SOCKS_VERSION, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
    Ok(format!("{host}:{port}"))
}
