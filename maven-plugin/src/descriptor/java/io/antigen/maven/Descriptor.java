package io.antigen.maven;

import java.io.File;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.transform.OutputKeys;
import javax.xml.transform.Transformer;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.dom.DOMSource;
import javax.xml.transform.stream.StreamResult;
import org.w3c.dom.Document;
import org.w3c.dom.Element;

/** Writes plugin.xml from the compiled goals. Maven's own generator needs a running Maven. */
public final class Descriptor {
    private Descriptor() {}

    /** The arguments: the folder of classes, the file to write, group, artifact, version and oldest Maven. */
    public static void main(String[] args) throws Exception {
        Document document = DocumentBuilderFactory.newInstance().newDocumentBuilder().newDocument();
        Element plugin = document.createElement("plugin");
        add(plugin, "name", "Antigen");
        add(plugin, "groupId", args[2]);
        add(plugin, "artifactId", args[3]);
        add(plugin, "version", args[4]);
        add(plugin, "goalPrefix", "antigen");
        add(plugin, "requiredMavenVersion", args[5]);
        add(plugin, "requiredJavaVersion", "17");
        Element mojos = add(plugin, "mojos");
        String packageName = Goal.class.getPackageName();
        try (Stream<Path> files = Files.list(Path.of(args[0], packageName.split("\\.")))) {
            for (Path file : files.sorted().toList()) {
                Class<?> type = Class.forName(packageName + "." + file.toFile().getName().replace(".class", ""));
                if (type.isAnnotationPresent(Goal.class)) describeGoal(add(mojos, "mojo"), type);
            }
        }
        Transformer writer = TransformerFactory.newInstance().newTransformer();
        writer.setOutputProperty(OutputKeys.INDENT, "yes");
        writer.transform(new DOMSource(plugin), new StreamResult(new File(args[1])));
    }

    private static void describeGoal(Element mojo, Class<?> type) {
        add(mojo, "goal", type.getAnnotation(Goal.class).name());
        add(mojo, "description", type.getAnnotation(Goal.class).description());
        add(mojo, "implementation", type.getName());
        add(mojo, "language", "java");
        add(mojo, "instantiationStrategy", "per-lookup");
        add(mojo, "requiresProject", "true");
        add(mojo, "threadSafe", "true");
        Element parameters = add(mojo, "parameters");
        Element configuration = add(mojo, "configuration");
        for (Field field : Parameters.marked(Parameter.class, type)) {
            Element parameter = addParameter(parameters, field, true);
            add(parameter, "description", field.getAnnotation(Parameter.class).description());
            addValue(configuration, field).setTextContent("${" + Parameters.property(field) + "}");
        }
        for (Field field : Parameters.marked(FromMaven.class, type)) {
            addParameter(parameters, field, false);
            addValue(configuration, field).setAttribute("default-value", field.getAnnotation(FromMaven.class).value());
        }
    }

    private static Element addParameter(Element parameters, Field field, boolean isEditable) {
        Element parameter = add(parameters, "parameter");
        add(parameter, "name", field.getName());
        add(parameter, "type", field.getType().getName());
        add(parameter, "required", "false");
        add(parameter, "editable", String.valueOf(isEditable));
        return parameter;
    }

    private static Element addValue(Element configuration, Field field) {
        Element value = add(configuration, field.getName());
        value.setAttribute("implementation", field.getType().getName());
        return value;
    }

    private static Element add(Element parent, String name) {
        return (Element) parent.appendChild(parent.getOwnerDocument().createElement(name));
    }

    private static void add(Element parent, String name, String text) {
        add(parent, name).setTextContent(text);
    }
}
