//! The child's side of a worker: this same binary, hosting the project's JVM through JNI.

use std::error::Error;
use std::path::Path;

use jni::{InitArgsBuilder, JavaVM, jni_sig, jni_str};

/// The hidden subcommand that must lead to [`host_worker`], with the paths of libjvm and of the options as arguments.
pub const HOST_COMMAND: &str = "host-jvm";
/// JUnit and Groovy call deep, and the JVM does not size the stack of a thread that it did not start.
const STACK_BYTES: usize = 8 << 20;

type Failure = Box<dyn Error + Send + Sync>;

/// Returns only if the JVM cannot be hosted. `options` holds the JVM's options as a JSON list.
pub fn host_worker(libjvm: &Path, options: &Path) -> Result<(), Failure> {
    // HotSpot cannot guard the stack of a process's first thread.
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || serve(libjvm, options))?;
        thread.join().map_err(|_| "the JVM's thread panicked")?
    })
}

fn serve(libjvm: &Path, options: &Path) -> Result<(), Failure> {
    let options: Vec<String> = serde_json::from_slice(&std::fs::read(options)?)?;
    let arguments = options.into_iter().fold(InitArgsBuilder::new(), InitArgsBuilder::option).build()?;
    let jvm = JavaVM::with_libjvm(arguments, || Ok(libjvm))?;
    jvm.attach_current_thread(|java| {
        java.call_static_method(jni_str!("io/antigen/worker/Worker"), jni_str!("serve"), jni_sig!("()V"), &[]).map(drop)
    })?;
    Ok(())
}
