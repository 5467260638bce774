import org.gradle.api.tasks.testing.logging.TestExceptionFormat
import org.jetbrains.kotlin.gradle.dsl.JvmTarget
import org.jetbrains.kotlin.gradle.dsl.KotlinVersion

plugins {
    `java-gradle-plugin`
    `maven-publish`
    alias(libs.plugins.kotlin)
}

group = "io.antigen"
version = rootProject.version

val binaries = configurations.create("binaries") { isCanBeConsumed = false }

dependencies {
    binaries(project(":", "binaries"))
    compileOnly(libs.kotlin.stdlib)
    implementation(libs.snakeyaml)

    testImplementation(platform(libs.junit.bom))
    testImplementation(libs.junit.jupiter)
    testImplementation(libs.assertj)
    testImplementation(libs.kotlin.stdlib)
    testRuntimeOnly(libs.junit.launcher)
}

gradlePlugin {
    // The Plugin Portal asks for both. The release workflow knows them.
    website = providers.gradleProperty("antigen.homepage")
    vcsUrl = providers.gradleProperty("antigen.homepage")
    plugins.register("antigen") {
        id = "io.antigen"
        implementationClass = "io.antigen.gradle.AntigenPlugin"
        displayName = "Antigen"
        description = "Writes API tests from an OpenAPI file and proves them by corrupting responses."
        tags = listOf("testing", "test-generation", "openapi", "mutation-testing", "rest-assured")
    }
}

java {
    sourceCompatibility = JavaVersion.VERSION_17
    targetCompatibility = JavaVersion.VERSION_17
}

kotlin.compilerOptions {
    allWarningsAsErrors = true
    jvmTarget = JvmTarget.JVM_17
    // Gradle 8.11 embeds Kotlin 2.0.
    apiVersion = KotlinVersion.KOTLIN_2_0
    languageVersion = KotlinVersion.KOTLIN_2_0
    // The configuration cache can store a lambda only when it is a class.
    freeCompilerArgs.addAll("-Xjdk-release=17", "-Xlambdas=class", "-Xsam-conversions=class")
}

tasks.processResources {
    from(binaries)
    from("../native/languages/jvm/unit-tools.txt") { into("io/antigen/gradle") }
}

tasks.validatePlugins {
    enableStricterValidation = true
}

// The tests apply the plugin as a user does: published, by its id, from a Maven repository.
val testRepository = layout.buildDirectory.dir("test-repository").get().asFile

publishing.repositories.maven {
    name = "test"
    url = uri(testRepository)
}

publishing.repositories.maven {
    name = "dist"
    url = uri(layout.projectDirectory.dir("../dist/maven"))
}

publishing.publications.withType<MavenPublication>().configureEach {
    pom {
        url = providers.gradleProperty("antigen.homepage")
        licenses { license { name = "Apache-2.0" } }
    }
}

tasks.test {
    useJUnitPlatform()
    dependsOn("publishAllPublicationsToTestRepository", tasks.validatePlugins)
    inputs.dir("src/test/fixtures").withPathSensitivity(PathSensitivity.RELATIVE)
    systemProperty("plugin.repository", testRepository.toURI())
    systemProperty("plugin.version", version)
    systemProperty("testkit.dir", layout.buildDirectory.dir("testkit").get().asFile)
    testLogging {
        events("passed", "skipped", "failed")
        exceptionFormat = TestExceptionFormat.FULL
    }
}
