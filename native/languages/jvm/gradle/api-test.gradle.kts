testing.suites.create<JvmTestSuite>("apiTest") {
    dependencies {
        // The resources of the tests come first, so that their settings win.
        implementation(files(tasks.processTestResources))
        implementation(sourceSets["main"].output)
    }
    configurations["apiTestImplementation"].extendsFrom(configurations["testImplementation"])
    configurations["apiTestRuntimeOnly"].extendsFrom(configurations["testRuntimeOnly"])
    targets.configureEach {
        testTask.configure {
            doNotTrackState("The server may have changed") // outside
            if (providers.environmentVariable("API_BASE_URL").isPresent) { // starts
                doNotTrackState("The server may have changed") // starts
            } // starts
        }
    }
}
 // starts
tasks.check { // starts
    dependsOn("apiTest") // starts
} // starts
