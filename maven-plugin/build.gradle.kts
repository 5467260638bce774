plugins {
    `java-library`
    `maven-publish`
}

description = "Writes API tests and unit tests, and proves them with faults and mutants."

val main = sourceSets.main.get()
val descriptor = sourceSets.create("descriptor") { compileClasspath += main.output + main.compileClasspath }

dependencies {
    implementation(project(":antigen-launcher"))
    compileOnly(libs.maven.core)
    testImplementation(libs.maven.core)
}

val writeDescriptor = tasks.register<JavaExec>("writeDescriptor") {
    description = "Writes Maven's plugin.xml from the annotations of the goals."
    val file = layout.buildDirectory.file("descriptor/plugin.xml").get().asFile
    classpath = descriptor.output + descriptor.compileClasspath
    mainClass = "io.antigen.maven.Descriptor"
    args(main.java.classesDirectory.get().asFile, file, project.group, project.name, version, libs.versions.maven.get())
    outputs.file(file)
}

tasks.jar { from(writeDescriptor) { into("META-INF/maven") } }

publishing.publications.register<MavenPublication>("plugin") {
    from(components["java"])
    pom.packaging = "maven-plugin"
}

// The tests run the real Maven, which takes the plugin from a repository.
tasks.test {
    dependsOn("publishAllPublicationsToTestRepository", ":antigen-launcher:publishAllPublicationsToTestRepository")
    inputs.files("src/test/fixtures", "../gradle-plugin/src/test/fixtures/library", "../docs/maven-plugin.md")
    inputs.files(tasks.jar)
}
