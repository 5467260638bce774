plugins {
    `java-library`
    `maven-publish`
}

description = "The antigen binaries, and the code with which a build plugin runs them."

val binaries = configurations.create("binaries") { isCanBeConsumed = false }

dependencies {
    binaries(project(":", "binaries"))
    implementation(libs.gson)
}

// Not among the resources, so that compiling and linting need no binary.
tasks.jar { from(binaries) }

publishing.publications.register<MavenPublication>("launcher") { from(components["java"]) }
