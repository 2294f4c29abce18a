package org.example

import java.net.{MalformedURLException, URL}
import scala.util.control.NonFatal

/** Idioms of /* real */ function files. */
object Helper {
  private val Base = "https://example.org/"
  val articles = List("de", "la",
    "the")

  def f(name: String, n: Int): List[String] = List(
    surname(name), level(name), link(name).toString, this.link(Base + n).toString,
    Helper.describe(n), initials(name), s"${factorial(n)}",
  )

  def surname(name: String) = name.trim
    .split(" ", 2)(1)   // the rest of the name
    .capitalize

  def level(code: String): String = code.toLowerCase() match {
    case "fonds" | "collection" => "top"
    case "fonds" => "unreachable"
    case other if other.split(' ').exists(articles.contains(_)) =>
      val count = other.length; "particle " + count
    case _ => ""
  }

  def link(text: String): Boolean =
    try { new URL(text).toURI(); true }
    catch {
      case _: MalformedURLException | _: IllegalStateException => false
      case NonFatal(e) => throw e
    }

  def describe(n: Int): String = {
    if (n < 0) return "negative"
    if (n > 1 &&
        n < 10
        && n != 7) {
      """a "digit""""
    }
    else "other"
  }

  def initials(name: String): String = name.split("\\s+").filter(_.nonEmpty).map { word =>
    word.head.toUpper
  }.mkString

  private def factorial(n: Int): Long = if (n <= 1) 1 else n * factorial(n - 1)
  def first(items: List[String]): String = items.head
}
