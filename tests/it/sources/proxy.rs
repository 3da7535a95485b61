//! Stands between brc and an S3 server, and lets a test spoil any answer.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

pub const SLOW_DOWN: &[u8] =
    b"HTTP/1.1 503 Slow Down\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";

/// Sends one request, whose `head` lacks its blank line, and returns all of the answer.
pub fn exchange(server: &str, head: &str, body: &[u8]) -> io::Result<Vec<u8>> {
    let (mut stream, mut answer) = (TcpStream::connect(server)?, Vec::new());
    stream.set_read_timeout(Some(std::time::Duration::from_secs(20)))?;
    stream.write_all(&[head.as_bytes(), b"Connection: close\r\n\r\n", body].concat())?;
    stream.read_to_end(&mut answer)?;
    Ok(answer)
}

/// Answers each request with what `answer` makes of its head, and returns its own address.
pub fn start(answer: impl Fn(&str) -> Vec<u8> + Send + Sync + 'static) -> String {
    let (listener, answer) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(answer));
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let answer = answer.clone();
            std::thread::spawn(move || {
                let lines = BufReader::new(&client).lines().map_while(Result::ok);
                let head: String =
                    lines.take_while(|line| !line.is_empty()).map(|line| line + "\r\n").collect();
                // A request that was cancelled has no head, or nobody to answer.
                _ = (!head.is_empty()).then(|| client.write_all(&answer(&head)));
            });
        }
    });
    address
}
