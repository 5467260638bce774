pluginManagement {
    includeBuild("..")
    repositories {
        mavenCentral()
    }
}

rootProject.name = "shop"
