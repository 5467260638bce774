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

for (folder in listOf("launcher", "gradle-plugin", "maven-plugin")) {
    include("antigen-$folder")
    project(":antigen-$folder").projectDir = file(folder)
}
