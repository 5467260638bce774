//! What a real program can and cannot do in the sandbox. All that it aims at is made by the test.
#![cfg(target_os = "linux")]

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::time::Duration;

use antigen_base::files;
use antigen_process::ProcessTree;
use antigen_sandbox::{Denial, OwnPort, Policy, PrivateFolder, Reading, Record, Sandbox, Variables};
use tokio::process::Command;

const PRELUDE: &str = "
import os, shutil, socket, sqlite3, subprocess, sys, tempfile
def denied(*steps):
    for step in steps:
        try: exec(step, globals())
        except (PermissionError, sqlite3.OperationalError, subprocess.CalledProcessError): continue
        sys.exit('allowed: ' + step)
";

async fn python(policy: Policy, outside: &Path, script: &str) -> Record {
    let sandbox = Sandbox::new(policy).unwrap();
    let mut command = Command::new("python3");
    command.args(["-c", &format!("{PRELUDE}{script}")]).env("OUT", outside).current_dir(sandbox.folder());
    let record = sandbox.confine(&mut command).unwrap();
    let mut process = ProcessTree::spawn(command).unwrap();
    assert!(process.wait().await.unwrap().success(), "{}", process.output().await);
    record
}

#[tokio::test]
async fn nothing_outside_is_changed_and_each_denial_is_named() {
    let folder = PrivateFolder::new().unwrap();
    let outside = folder.path();
    let names = ["appended", "deep/removed", "linked", "moded", "moved", "opened", "shell", "timed", "truncated"];
    names.iter().for_each(|name| files::write(&outside.join(name), "kept").unwrap());
    let mode = |name| outside.join(name).metadata().unwrap().permissions().mode();
    let mode_before = mode("moded");
    let script = "
out = os.environ['OUT'] + '/'
os.symlink(out + 'linked', 'link')
denied('open(out + \"appended\", \"a\")', 'shutil.rmtree(out + \"deep\")', 'open(\"link\", \"w\")',
       'os.chmod(out + \"moded\", 0o777)', 'os.rename(out + \"moved\", \"here\")',
       'os.fchmod(os.open(out + \"opened\", os.O_RDONLY), 0o777)',
       'subprocess.run([\"rm\", out + \"shell\"], check=True)', 'os.utime(out + \"timed\", (0, 0))',
       'os.truncate(os.path.relpath(out + \"truncated\"), 0)', 'sqlite3.connect(out + \"new.db\")')
";
    let denials = python(Policy::default(), outside, script).await.take_denials();

    let expected: Vec<_> = names.iter().chain(&["new.db"]).map(|name| Denial::Write(outside.join(name))).collect();
    assert_eq!(denials, expected);
    assert_eq!(files::list(outside).unwrap(), names);
    assert!(names.iter().all(|name| fs::read(outside.join(name)).unwrap() == b"kept"));
    assert_eq!([mode("moded"), mode("opened")], [mode_before; 2]);
    assert!(denials[0].reason().contains(&format!("`sandbox: {{write: [\"{}/appended\"]}}`", outside.display())));
}

#[tokio::test]
async fn ordinary_work_is_not_denied() {
    let outside = PrivateFolder::new().unwrap();
    let script = "
import multiprocessing, pty
out = os.environ['OUT']
for folder in [os.getcwd(), os.path.expanduser('~'), tempfile.mkdtemp(), out + '/allowed']:
    os.makedirs(folder + '/made-by-a-test/b')
    sqlite3.connect(folder + '/made-by-a-test/b/rows.db').execute('create table rows(id)')
    shutil.copy2(sys.executable, folder + '/made-by-a-test/b/copied')
    os.rename(folder + '/made-by-a-test/b/copied', folder + '/made-by-a-test/moved')
    shutil.rmtree(folder + '/made-by-a-test')
os.makedirs(out, exist_ok=True)
subprocess.run('rm -f $OUT/absent; echo > /dev/null; echo > /dev/stderr; mkdir -p $OUT', shell=True, check=True)
multiprocessing.Lock(), pty.openpty(), tempfile.TemporaryFile(), socket.getaddrinfo('localhost', 80)
for family, address in [(socket.AF_INET, ('127.0.0.1', 0)), (socket.AF_UNIX, 'own.sock')]:
    server = socket.create_server(address, family=family)
    socket.socket(family).connect(server.getsockname())
receiver, sender = socket.socket(type=socket.SOCK_DGRAM), socket.socket(type=socket.SOCK_DGRAM)
receiver.bind(('127.0.0.1', 0))
sender.sendto(b'?', receiver.getsockname())
receiver.sendmsg([b'!'], [], 0, receiver.recvfrom(1)[1])
assert sender.recv(1) == b'!'
";
    let policy = Policy { write: vec![outside.path().join("allowed")], ..Policy::default() };
    assert_eq!(python(policy, outside.path(), script).await.take_denials(), []);
}

#[tokio::test]
async fn only_antigens_ports_and_the_allowed_ones_are_reached() {
    let outside = PrivateFolder::new().unwrap();
    let [own, allowed, other] = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let datagrams = UdpSocket::bind("127.0.0.1:0").unwrap();
    let [own_port, allowed_port, other_port] = [&own, &allowed, &other].map(|it| it.local_addr().unwrap().port());
    let [allowed_file, other_file] = ["allowed.sock", "database.sock"].map(|name| outside.path().join(name));
    let [_allowed, database] = [&allowed_file, &other_file].map(|path| UnixListener::bind(path).unwrap());
    let (_open, datagram_port) = (OwnPort::new(own_port), datagrams.local_addr().unwrap().port());
    let steps = format!(
        "
out = os.environ['OUT'] + '/'
socket.create_connection(('127.0.0.1', {own_port})), socket.create_connection(('localhost', {allowed_port}))
socket.socket(socket.AF_UNIX).connect(out + 'allowed.sock')
steps = ['socket.create_connection((\"127.0.0.1\", {other_port}))',
         'socket.socket(socket.AF_UNIX).connect(out + \"database.sock\")',
         'socket.socket(type=socket.SOCK_DGRAM).sendto(b\"x\", (\"127.0.0.1\", {datagram_port}))',
         'socket.socket(type=socket.SOCK_DGRAM).sendmsg([b\"x\"], [], 0, (\"127.0.0.1\", {datagram_port}))']
"
    );
    let connect = vec![format!("localhost:{allowed_port}"), allowed_file.display().to_string()];
    let policy = Policy { connect, ..Policy::default() };

    let denials = python(policy, outside.path(), &format!("{steps}denied(*steps)")).await.take_denials();

    let expected =
        [format!("127.0.0.1:{other_port}"), other_file.display().to_string(), format!("127.0.0.1:{datagram_port}")];
    assert_eq!(denials, expected.map(Denial::Connect));
    other.set_nonblocking(true).and(database.set_nonblocking(true)).and(datagrams.set_nonblocking(true)).unwrap();
    assert!(other.accept().is_err() && database.accept().is_err() && datagrams.recv(&mut [0]).is_err());

    let open = Policy { is_network_open: true, ..Policy::default() };
    let script = format!("{steps}for step in steps: exec(step)\ndenied('open(out + \"file\", \"w\")')");
    assert_eq!(
        python(open, outside.path(), &script).await.take_denials(),
        [Denial::Write(outside.path().join("file"))]
    );
}

#[tokio::test]
async fn a_host_is_allowed_with_its_port_and_not_by_it() {
    let outside = PrivateFolder::new().unwrap();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    // The address is one that is kept for documentation. It is only compared, and never called.
    let policy = Policy { connect: vec![format!("192.0.2.1:{}", address.port())], ..Policy::default() };
    let script = format!("denied('socket.create_connection((\"127.0.0.1\", {}))')", address.port());
    assert_eq!(python(policy, outside.path(), &script).await.take_denials(), [Denial::Connect(address.to_string())]);
}

#[tokio::test]
async fn hidden_files_and_variables_are_out_of_sight_and_reads_are_recorded() {
    let folder = PrivateFolder::new().unwrap();
    let outside = folder.path();
    ["code/cart.py", "code/tests/test.py", "task.md"]
        .iter()
        .for_each(|it| files::write(&outside.join(it), "").unwrap());
    let policy = Policy {
        hide: vec![outside.join("code")],
        write: vec![outside.join("code/tests")],
        variables: Variables::Essential,
        records_reads: true,
        ..Policy::default()
    };
    let script = "
assert 'CARGO_MANIFEST_DIR' not in os.environ and os.listdir(os.environ['HOME']) == []
os.chdir(os.environ['OUT'])
open('task.md'), open('code/tests/test.py'), os.path.exists('flag')
denied('open(\"code/cart.py\")')
";
    let record = python(policy, outside, script).await;

    assert_eq!(record.take_denials(), [Denial::Read(outside.join("code/cart.py"))]);
    let reads = record.take_reads();
    assert_eq!([reads[&outside.join("task.md")], reads[&outside.join("flag")]], [Reading::Content, Reading::Presence]);
}

#[tokio::test]
async fn a_program_that_its_parent_has_left_is_still_fenced() {
    let outside = PrivateFolder::new().unwrap();
    let script = "
line = '(while kill -0 $$; do sleep 0.01; done; touch $OUT/file; touch done) 2>/dev/null &'
subprocess.run(line, shell=True, start_new_session=True)
while not os.path.exists('done'): os.sched_yield()
";
    let run = tokio::time::timeout(Duration::from_secs(120), python(Policy::default(), outside.path(), script));
    assert_eq!(run.await.unwrap().take_denials(), [Denial::Write(outside.path().join("file"))]);
}
