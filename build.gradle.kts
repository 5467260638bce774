import org.apache.tools.ant.types.Commandline
import org.gradle.api.tasks.testing.logging.TestExceptionFormat
import java.util.Locale

plugins {
    `java-base`
}

version = providers.fileContents(layout.projectDirectory.file("Cargo.toml")).asText.get().let { manifest ->
    val workspacePackage = manifest.substringAfter("[workspace.package]", "").substringBefore("\n[")
    Regex("""(?m)^version\s*=\s*"(.+?)"""").find(workspacePackage)?.groupValues?.get(1)
        ?: throw GradleException("Cargo.toml has no version under [workspace.package]. Add one.")
}

// The launcher's Platform class looks the binary up by these same names.
val hostOs = System.getProperty("os.name").lowercase(Locale.ROOT).substringBefore(' ').replace("mac", "macos")
val hostArch = System.getProperty("os.arch").replace("amd64", "x86_64").replace("arm64", "aarch64")
val exeSuffix = if (hostOs == "windows") ".exe" else ""

abstract class CargoBuild : DefaultTask() {
    @get:InputFiles
    @get:PathSensitive(PathSensitivity.RELATIVE)
    abstract val sources: ConfigurableFileCollection

    @get:OutputFile
    abstract val binary: RegularFileProperty

    @get:Inject
    abstract val processes: ExecOperations

    @TaskAction
    fun build() {
        val built = binary.get().asFile
        val cargo = findCargo(built.name.replace("antigen", "cargo"))
        processes.exec {
            commandLine(cargo, "build", "--release", "--package", "antigen", "--target-dir", built.parentFile.parent)
        }
    }

    // A daemon would search the PATH that it was started with, which in an IDE often lacks Rust.
    private fun findCargo(name: String): File {
        val cargoHome = System.getenv("CARGO_HOME") ?: "${System.getProperty("user.home")}/.cargo"
        val folders = System.getenv("PATH").orEmpty().split(File.pathSeparator) + "$cargoHome/bin"
        return folders.map { File(it, name) }.firstOrNull { it.canExecute() } ?: throw GradleException(
            "cargo is neither on the PATH nor in $cargoHome/bin. " +
                "Install Rust, or set ANTIGEN_PREBUILT to an antigen binary.",
        )
    }
}

val cargoBuild = tasks.register<CargoBuild>("cargoBuild") {
    group = "build"
    description = "Builds the antigen binary with Cargo."
    sources.from("Cargo.toml", "Cargo.lock", "native", "gradlew", "gradlew.bat", "gradle/wrapper")
    binary = layout.projectDirectory.file("target/release/antigen$exeSuffix")
}

val prebuilt = providers.gradleProperty("antigen.prebuilt").orElse(providers.environmentVariable("ANTIGEN_PREBUILT"))
val antigenBinary: Provider<RegularFile> =
    if (prebuilt.isPresent) layout.projectDirectory.file(prebuilt) else cargoBuild.flatMap { it.binary }

// A release names a folder that holds one for each platform. Any other build has only this machine's.
val allBinaries = providers.gradleProperty("antigen.binaries")

val stageBinary = tasks.register<Sync>("stageBinary") {
    description = "Lays the binaries out as the launcher's jar holds them."
    val nameInJar = "antigen$exeSuffix"
    // Sync passes over a missing source in silence, which would give a jar without a binary.
    if (allBinaries.isPresent) {
        inputs.dir(allBinaries).withPropertyName("binaries")
        from(allBinaries) { into("io/antigen/launcher/bin") }
    } else {
        inputs.file(antigenBinary).withPropertyName("binary")
        from(antigenBinary) {
            into("io/antigen/launcher/bin/$hostOs-$hostArch")
            rename { nameInJar }
        }
    }
    into(layout.buildDirectory.dir("binaries"))
}

configurations.consumable("binaries") {
    outgoing.artifact(stageBinary)
}

val testLibraries = listOf(libs.junit.jupiter, libs.assertj)
val junitBom = libs.junit.bom
val junitLauncher = libs.junit.launcher
val testRepository = layout.buildDirectory.dir("test-repository").get().asFile

// What the launcher and the two plugins have in common.
subprojects {
    apply(plugin = "java-library")
    apply(plugin = "maven-publish")

    // JitPack serves them under its own coordinates, and Maven refuses a plugin whose descriptor names others.
    group = providers.gradleProperty("antigen.publishedGroup").getOrElse("io.antigen")
    version = providers.gradleProperty("antigen.publishedVersion").getOrElse(rootProject.version.toString())

    dependencies {
        "testImplementation"(platform(junitBom))
        testLibraries.forEach { "testImplementation"(it) }
        "testRuntimeOnly"(junitLauncher)
    }

    configure<JavaPluginExtension> {
        sourceCompatibility = JavaVersion.VERSION_17
        targetCompatibility = JavaVersion.VERSION_17
    }

    tasks.withType<JavaCompile>().configureEach {
        options.release = 17
        options.encoding = "UTF-8"
        options.compilerArgs.addAll(listOf("-Xlint:all,-classfile", "-Werror", "-proc:none"))
    }

    configure<PublishingExtension> {
        for ((repository, folder) in mapOf("test" to testRepository, "dist" to rootDir.resolve("dist/maven"))) {
            repositories.maven {
                name = repository
                url = uri(folder)
            }
        }
        publications.withType<MavenPublication>().configureEach {
            pom {
                url = providers.gradleProperty("antigen.homepage")
                licenses { license { name = "Apache-2.0" } }
            }
        }
    }

    tasks.withType<Test>().configureEach {
        useJUnitPlatform()
        systemProperty("plugin.repository", testRepository.toURI())
        systemProperty("plugin.version", version)
        testLogging {
            events("passed", "skipped", "failed")
            exceptionFormat = TestExceptionFormat.FULL
        }
    }
}

abstract class RunAntigen : Exec() {
    @Option(option = "args", description = "The command line for antigen; quotes keep words together.")
    fun parseArguments(line: String) {
        args(*Commandline.translateCommandline(line))
    }
}

tasks.register<RunAntigen>("run") {
    group = "application"
    description = "Runs the antigen binary: ./gradlew run --args=\"generate --project DIR\"."
    inputs.file(antigenBinary).withPropertyName("binary")
    executable(antigenBinary.get().asFile)
}

val ktlintCli = configurations.create("ktlintCli") {
    attributes.attribute(Bundling.BUNDLING_ATTRIBUTE, objects.named(Bundling.SHADOWED))
}
val workerLibraries = configurations.create("workerLibraries") {
    attributes.attribute(Usage.USAGE_ATTRIBUTE, objects.named(Usage.JAVA_API))
}

val fixtureLibraries = configurations.create("fixtureLibraries") {
    attributes.attribute(Usage.USAGE_ATTRIBUTE, objects.named(Usage.JAVA_API))
}
val unitTools = configurations.create("unitTools")

dependencies {
    ktlintCli(libs.ktlint)
    workerLibraries(platform(libs.junit.bom))
    workerLibraries(libs.junit.launcher)
    workerLibraries(libs.junit.jupiter.api)
    workerLibraries(libs.assertj)
    workerLibraries(libs.rest.assured)
    workerLibraries(libs.spring.test)
    workerLibraries(libs.spring.web)
    fixtureLibraries(platform(libs.junit.bom))
    fixtureLibraries(libs.junit.jupiter)
    fixtureLibraries(libs.junit.launcher)
    fixtureLibraries(libs.rest.assured)
    fixtureLibraries(libs.bundles.fixtures)
    file("native/languages/jvm/unit-tools.txt").readLines()
        .filterNot { it.startsWith("#") || "{kotlin}" in it }
        .forEach { unitTools(it.substringAfter(' ')) }
}

fun JavaExec.runKtlint(vararg flags: String) {
    classpath = ktlintCli
    mainClass = "com.pinterest.ktlint.Main"
    // Given a glob, ktlint walks the whole project, and fails on a file that Cargo deletes meanwhile.
    val sources = fileTree(layout.projectDirectory) {
        include("*.kts", "*/*.kts", "gradle-plugin/src/**/*.kt", "native/**/*.kt", "native/**/*.kts")
        exclude("target")
        // A template, whose comments choose its lines.
        exclude("native/**/api-test.gradle.kts")
    }
    args(*flags, "--relative")
    argumentProviders.add(CommandLineArgumentProvider { sources.map { it.path } })
}

val ktlint = tasks.register<JavaExec>("ktlint") {
    group = "verification"
    description = "Checks the style of the Kotlin sources and build scripts."
    runKtlint()
}

tasks.register<JavaExec>("ktlintFormat") {
    group = "formatting"
    description = "Formats the Kotlin sources and build scripts."
    runKtlint("--format")
}

fun registerJavaLint(name: String, vararg folders: String, configure: JavaCompile.() -> Unit) =
    tasks.register<JavaCompile>(name) {
        group = "verification"
        description = "Compiles the Java in ${folders.joinToString()}, with every warning as an error."
        folders.forEach { source(fileTree(it) { include("**/*.java") }) }
        classpath = files()
        destinationDirectory = layout.buildDirectory.dir(name)
        options.encoding = "UTF-8"
        options.compilerArgs.addAll(listOf("-Xlint:all", "-Werror", "-proc:none"))
        configure()
    }

val javaLints = listOf(
    registerJavaLint("lintWorker", "native/languages/jvm/java") {
        classpath = workerLibraries
        options.release = 17
        options.compilerArgs.add("-Xlint:-classfile")
    },
    registerJavaLint("lintChannels", "native/languages/jvm/java-base") {
        options.compilerArgs.addAll(listOf("--patch-module", "java.base=${file("native/languages/jvm/java-base")}"))
    },
    registerJavaLint("lintUnits", "native/languages/jvm/java-units") {
        classpath = unitTools + workerLibraries + files(tasks.named("lintWorker"))
        options.release = 17
        options.compilerArgs.add("-Xlint:-classfile")
    },
    registerJavaLint("lintFixtures", "native/cli/tests/fixtures", "bench") {
        classpath = fixtureLibraries
        exclude("released/**")
        // Libraries name annotations that they do not bring.
        options.compilerArgs.add("-Xlint:-classfile")
    },
    // Its classes have the names of other fixtures.
    registerJavaLint("lintReleasedSuite", "native/cli/tests/fixtures/released") {
        classpath = fixtureLibraries
        options.compilerArgs.add("-Xlint:-classfile")
    },
)

tasks.register("lint") {
    group = "verification"
    description = "Runs the checks of the Kotlin and Java sources."
    dependsOn(ktlint, javaLints, ":antigen-launcher:testClasses")
    dependsOn(":antigen-maven-plugin:descriptorClasses", ":antigen-maven-plugin:testClasses")
}
