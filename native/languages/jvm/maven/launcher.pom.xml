<!-- Resolves what a project does not declare: the parts of JUnit that Surefire adds by itself, and Antigen's tools. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.antigen</groupId>
  <artifactId>launcher</artifactId>
  <version>1</version>
  <dependencies><!-- dependencies --></dependencies>
</project>
