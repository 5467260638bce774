//! The Java that runs in a worker. It is compiled on first use, against the project's own JDK and libraries.

use std::path::{Path, PathBuf};

use antigen_base::{Error, Result, files};
use antigen_runner::user_cache;

use super::Library;
use super::jdk::Jdk;
use crate::Facts;
use crate::build_tool::path_list;

/// A file's name and its text.
type Source = (&'static str, &'static str);

macro_rules! sources {
    ($folder:literal: $($class:literal),*) => {
        &[$((concat!($class, ".java"), include_str!(concat!("../../", $folder, "/", $class, ".java")))),*]
    };
}

const CORE: &[Source] = sources!["java/io/antigen/worker":
    "Channel", "ClassPatch", "Discovery", "Failure", "Output", "PlainTest", "ProjectClasses", "Reporter", "RestAssuredSettings", "Router", "StandInServer",
    "Suite", "SuiteCompiler", "SurefirePatterns", "TestRunner", "Trust", "Worker"
];
/// What the JVMs of unit tests use too.
pub const SHARED_SOURCES: &[Source] =
    sources!["java/io/antigen/worker": "Channel", "Discovery", "Suite", "SurefirePatterns"];
const FOR_JUPITER: &[Source] = sources!["java/io/antigen/worker": "PhaseWatcher"];
const FOR_GROOVY: &[Source] = sources!["java/io/antigen/worker": "CachingGroovy"];
const FOR_MOCK_MVC: &[Source] = sources!["java/io/antigen/worker": "MockMvcChain"];
const FOR_SPRING_BOOT: &[Source] = sources!["java/io/antigen/worker": "SpringWatcher"];
const WARM_UP_TEST: &[Source] = sources!["java/io/antigen/worker": "WarmUpTest"];
const ASSERTJ_WARM_UP_TEST: &[Source] = sources!["java/io/antigen/worker": "AssertJWarmUpTest"];
const FENCE: &[Source] = sources!["java/io/antigen/worker": "Fence"];
const FOR_CHANNELS: &[Source] = sources!["java-base/sun/nio/ch": "RoutedChannel", "RoutedProvider"];

const EXTENSION_SERVICE: &str = "META-INF/services/org.junit.jupiter.api.extension.Extension";
/// Libraries whose clients connect through channels.
const CHANNEL_USERS: [&str; 5] =
    ["netty-transport", "jetty-client", "httpcore-nio", "httpcore5", "mongodb-driver-core"];

/// Each of these holds the servlet API, without which MockMvc cannot be used.
const SERVLET_LIBRARIES: [&str; 5] =
    ["tomcat-embed-core", "jakarta.servlet-api", "javax.servlet-api", "jetty-jakarta-servlet-api", "jetty-servlet-api"];

/// The small tests that the project has the libraries for.
fn warm_up_tests(facts: &Facts) -> impl Iterator<Item = Source> {
    let all = [(WARM_UP_TEST[0], Library::RestAssured), (ASSERTJ_WARM_UP_TEST[0], Library::AssertJ)];
    all.into_iter().filter(|(_, library)| Library::JUnit.is_in(facts) && library.is_in(facts)).map(|(source, _)| source)
}

pub fn routes_channels(facts: &Facts) -> bool {
    CHANNEL_USERS.iter().any(|module| facts.runs_with(module).is_some())
}

/// They exist once a worker is up.
pub fn warm_up_sources(facts: &Facts, work: &Path) -> Vec<PathBuf> {
    warm_up_tests(facts).map(|(name, _)| work.join("worker").join(name)).collect()
}

/// Returns the folder of the classes.
pub async fn compile(jdk: &Jdk, facts: &Facts, work: &Path) -> Result<PathBuf> {
    let has_jupiter = facts.runs_with("junit-jupiter-api").is_some();
    let has_groovy = facts.runs_with("json-path").is_some() && facts.runs_with("groovy").is_some();
    let has_mock_mvc = ["spring-test", "spring-webmvc"].iter().all(|module| facts.runs_with(module).is_some());
    let has_spring_boot = facts.runs_with("spring-boot").is_some();
    let wanted = [
        (CORE, true),
        (FOR_JUPITER, has_jupiter),
        (FOR_GROOVY, has_groovy),
        (FOR_MOCK_MVC, has_mock_mvc && SERVLET_LIBRARIES.iter().any(|module| facts.runs_with(module).is_some())),
        (FOR_SPRING_BOOT, has_spring_boot),
        (FENCE, jdk.has_security_manager()),
    ];
    let wanted = wanted.iter().filter(|(_, is_wanted)| *is_wanted).flat_map(|(it, _)| *it).copied();
    // The servlet API has had another package since Spring 6.
    let servlet =
        if facts.runs_with("spring-test").is_some_and(|it| it < (6, 0)) { "javax.servlet" } else { "jakarta.servlet" };
    let texts: Vec<_> =
        wanted.chain(warm_up_tests(facts)).map(|(name, it)| (name, it.replace("jakarta.servlet", servlet))).collect();
    let sources: Vec<(&str, &str)> = texts.iter().map(|(name, text)| (*name, &**text)).collect();
    let libraries = path_list(facts.runtime_classpath.iter().filter(|entry| entry.is_file()));

    let folder = work.join("worker");
    let (classes, stamp) = (folder.join("classes"), folder.join("stamp"));
    let identity = files::digest(format!("{sources:?} {FOR_CHANNELS:?} {} {libraries}", jdk.release));
    if std::fs::read_to_string(&stamp).is_ok_and(|found| found == identity) {
        return Ok(classes);
    }
    files::clear(&folder)?;
    let entry = format!("worker-{identity}");
    if user_cache::restore(&entry, &folder) {
        return Ok(classes);
    }
    if has_jupiter {
        files::write(&classes.join(EXTENSION_SERVICE), "io.antigen.worker.PhaseWatcher\n")?;
    }
    if has_spring_boot {
        let listener = "org.springframework.context.ApplicationListener=io.antigen.worker.SpringWatcher\n";
        files::write(&classes.join("META-INF/spring.factories"), listener)?;
    }
    let channels = async {
        if !routes_channels(facts) {
            return Ok(None);
        }
        let base = folder.join("java.base");
        let patch = format!("java.base={}", base.display());
        javac(jdk, FOR_CHANNELS, &base.join("sun/nio/ch"), ["--patch-module", &patch], &classes.join("channels")).await
    };
    let (complaint, about_channels) =
        tokio::try_join!(javac(jdk, &sources, &folder, ["-cp", &libraries], &classes), channels)?;
    if let Some(complaint) = complaint {
        return Err(Error::unavailable(format!(
            "Antigen's test runner does not compile against this project\n{complaint}"
        ))
        .hint("It needs JDK 17 or later, and JUnit 5.8 or later in one version."));
    }
    // Tests that use such a client are then named as having made no call.
    about_channels.inspect(|complaint| tracing::debug!("this JDK's channels cannot be routed: {complaint}"));
    files::write(&stamp, identity)?;
    user_cache::keep(&entry, &folder);
    Ok(classes)
}

/// Returns the compiler's error, if it has one.
async fn javac(
    jdk: &Jdk,
    sources: &[(&str, &str)],
    folder: &Path,
    option: [&str; 2],
    classes: &Path,
) -> Result<Option<String>> {
    let classes = classes.to_string_lossy();
    let mut arguments = ["-XDstringConcat=inline", option[0], option[1], "-d", &classes].map(String::from).to_vec();
    for (name, source) in sources {
        files::write(&folder.join(name), source)?;
        arguments.push(folder.join(name).to_string_lossy().into_owned());
    }
    jdk.javac(&arguments).await
}
