plugins {
    application
    id("io.antigen")
}

repositories {
    mavenCentral()
}

dependencies {
    implementation("io.javalin:javalin:7.3.0")
    implementation("com.fasterxml.jackson.core:jackson-databind:2.20.1")
    implementation("com.fasterxml.jackson.datatype:jackson-datatype-jsr310:2.20.1")
    runtimeOnly("org.slf4j:slf4j-simple:2.0.17")

    testImplementation("org.junit.jupiter:junit-jupiter:5.14.5")
    testImplementation("io.rest-assured:rest-assured:5.5.7")
    testImplementation("io.rest-assured:json-schema-validator:5.5.7")
    testImplementation("org.assertj:assertj-core:3.27.7")
    testRuntimeOnly("org.junit.platform:junit-platform-launcher")
}

application {
    mainClass = "com.example.shop.Shop"
}

tasks.withType<JavaCompile>().configureEach {
    options.release = 17
    options.compilerArgs.addAll(listOf("-Xlint:all", "-Werror"))
}

tasks.test {
    useJUnitPlatform()
}
