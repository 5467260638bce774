# JitPack builds on Linux x86_64, so the launcher's jar holds that binary alone.
jdk:
  - openjdk17
before_install:
  - curl --proto '=https' -fsSL https://sh.rustup.rs | sh -s -- -y --profile minimal
install:
  - ./gradlew --no-daemon publishToMavenLocal "-Pantigen.publishedGroup=$GROUP.$ARTIFACT" "-Pantigen.publishedVersion=$VERSION"
