package io.antigen.gradle

import groovy.json.JsonException
import groovy.json.JsonSlurper

/** One line of the binary's output. The binary renders it as [text], so the plugin needs to know few kinds. */
internal class Event private constructor(private val fields: Map<*, *>) {
    val kind get() = this["event"]
    val text get() = (fields["text"] as? List<*>).orEmpty().map { it.toString() }

    operator fun get(field: String): String? = fields[field]?.toString()

    companion object {
        /** A line that is no event, such as one that a JVM printed, is kept as text. */
        fun parse(line: String) = Event(jsonObjectOrNull(line) ?: mapOf("text" to listOf(line)))

        private fun jsonObjectOrNull(line: String) = try {
            if (line.startsWith('{')) JsonSlurper().parseText(line) as? Map<*, *> else null
        } catch (_: JsonException) {
            null
        }
    }
}
