pluginManagement {
    repositories {
        mavenCentral()
    }
}

dependencyResolutionManagement {
    repositories {
        mavenCentral()
    }
}

rootProject.name = "antigen"

include("antigen-gradle-plugin")
project(":antigen-gradle-plugin").projectDir = file("gradle-plugin")
