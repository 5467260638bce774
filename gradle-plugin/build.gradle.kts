import org.jetbrains.kotlin.gradle.dsl.JvmTarget
import org.jetbrains.kotlin.gradle.dsl.KotlinVersion

plugins {
    `java-gradle-plugin`
    `maven-publish`
    alias(libs.plugins.kotlin)
}

dependencies {
    implementation(project(":antigen-launcher"))
    compileOnly(libs.kotlin.stdlib)
    implementation(libs.snakeyaml)

    testImplementation(libs.kotlin.stdlib)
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
    from("../native/languages/jvm/unit-tools.txt") { into("io/antigen/gradle") }
}

tasks.validatePlugins {
    enableStricterValidation = true
}

// The tests apply the plugin as a user does: published, by its id, from a Maven repository.
tasks.test {
    dependsOn("publishAllPublicationsToTestRepository", ":antigen-launcher:publishAllPublicationsToTestRepository")
    dependsOn(tasks.validatePlugins)
    inputs.dir("src/test/fixtures").withPathSensitivity(PathSensitivity.RELATIVE)
    systemProperty("testkit.dir", layout.buildDirectory.dir("testkit").get().asFile)
}
