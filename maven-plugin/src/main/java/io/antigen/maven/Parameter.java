package io.antigen.maven;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** A field that the user sets: by its name in the POM, or by that name after "antigen." as a property. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.FIELD)
@interface Parameter {
    /** The binary's option that gets the value. Empty if the plugin itself uses it. */
    String option() default "";

    String description();
}
