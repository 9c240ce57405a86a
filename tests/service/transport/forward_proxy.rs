//! A forward proxy that speaks just enough HTTP and SOCKS 5, and leads only to one server.

use std::io;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};

type Protocols = Arc<Mutex<Vec<&'static str>>>;

pub struct ForwardProxy {
    port: u16,
    protocols: Protocols,
}

impl ForwardProxy {
    pub async fn to(url: &str) -> Self {
        let server = url.split_once("://").unwrap().1.to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (port, protocols) = (listener.local_addr().unwrap().port(), Protocols::default());
        let seen = protocols.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, server.clone(), seen.clone()));
            }
        });
        Self { port, protocols }
    }

    pub fn url(&self, scheme: &str) -> String {
        format!("{scheme}://127.0.0.1:{}", self.port)
    }

    /// What each connection so far has spoken.
    pub fn protocols(&self) -> Vec<&'static str> {
        self.protocols.lock().unwrap().clone()
    }
}

async fn relay(client: TcpStream, server: String, seen: Protocols) -> io::Result<()> {
    let mut client = BufReader::new(client);
    let protocol = match client.fill_buf().await? {
        [5, ..] => accept_socks(&mut client).await.map(|()| "SOCKS5")?,
        [b'C', ..] => accept_connect(&mut client).await.map(|()| "CONNECT")?,
        // The server understands a request with an absolute URL as it is.
        _ => "HTTP",
    };
    seen.lock().unwrap().push(protocol);
    let mut server = TcpStream::connect(server).await?;
    copy_bidirectional(&mut client, &mut server).await.map(drop)
}

async fn accept_connect(client: &mut BufReader<TcpStream>) -> io::Result<()> {
    while client.read_line(&mut String::new()).await? > "\r\n".len() {}
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await
}

/// RFC 1928, without authentication.
async fn accept_socks(client: &mut BufReader<TcpStream>) -> io::Result<()> {
    let [_version, methods] = client.read_u16().await?.to_be_bytes();
    client.read_exact(&mut vec![0; methods.into()]).await?;
    client.write_all(&[5, 0]).await?;
    let [_version, _command, _reserved, address_type] = client.read_u32().await?.to_be_bytes();
    let address_length = match address_type {
        1 => 4,
        3 => client.read_u8().await?,
        _ => 16,
    };
    client
        .read_exact(&mut vec![0; address_length.into()])
        .await?;
    let _port = client.read_u16().await?;
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await
}
