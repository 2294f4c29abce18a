//! The types of the subset.

use std::fmt;

use super::ast::TypeName;
use super::imports::Imports;
use super::{Checked, unsupported};
use crate::value::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    String,
    Char,
    Int,
    Long,
    Double,
    Boolean,
    Unit,
    Null,
    /// Of `throw` and `return`, and of the items of an empty list.
    Nothing,
    /// Of branches that disagree. Such a value can only be discarded.
    Any,
    Url,
    Uri,
    Exception,
    /// The two differ only in what a bad index throws.
    Array(&'static Type),
    List(&'static Type),
}

/// Each of these converts silently to those after it.
const NUMBERS: [Type; 4] = [Type::Char, Type::Int, Type::Long, Type::Double];
static ITEMS: [Type; 7] = [Type::String, Type::Char, Type::Int, Type::Long, Type::Double, Type::Boolean, Type::Nothing];

impl Type {
    pub fn named(name: &TypeName, imports: &Imports) -> Checked<Self> {
        let item = name.argument.as_ref().map(|argument| Self::named(argument, imports)).transpose()?;
        let known = imports.resolve(&name.path, |full_name| match (full_name, item) {
            ("java.lang.String", None) => Some(Self::String),
            ("scala.Char", None) => Some(Self::Char),
            ("scala.Int" | "java.lang.Integer", None) => Some(Self::Int),
            ("scala.Long", None) => Some(Self::Long),
            ("scala.Double", None) => Some(Self::Double),
            ("scala.Boolean", None) => Some(Self::Boolean),
            ("scala.Unit", None) => Some(Self::Unit),
            ("java.net.URL", None) => Some(Self::Url),
            ("java.net.URI", None) => Some(Self::Uri),
            ("scala.Array", Some(item)) => item.as_item().map(Self::Array),
            ("scala.List" | "scala.Seq", Some(item)) => item.as_item().map(Self::List),
            _ => None,
        });
        let argument = item.map(|item| format!("[{item}]")).unwrap_or_default();
        known.map_or_else(|| unsupported(name.at, format!("the type `{}{argument}`", name.path)), Ok)
    }

    /// This type as the item of a list, if a list can hold it.
    pub fn as_item(self) -> Option<&'static Self> {
        ITEMS.iter().find(|item| **item == self)
    }

    pub fn item(self) -> Option<Self> {
        match self {
            Self::Array(item) | Self::List(item) => Some(*item),
            _ => None,
        }
    }

    /// The same kind of list with other items.
    pub fn holding(self, item: Self) -> Option<Self> {
        item.as_item().map(if matches!(self, Self::Array(_)) { Self::Array } else { Self::List })
    }

    pub fn is_number(self) -> bool {
        NUMBERS.contains(&self)
    }

    pub fn scalar(self) -> Option<Scalar> {
        Some(match self {
            Self::String => Scalar::String,
            Self::Char => Scalar::Char,
            Self::Int => Scalar::Int,
            Self::Long => Scalar::Long,
            Self::Double => Scalar::Double,
            Self::Boolean => Scalar::Boolean,
            _ => return None,
        })
    }

    pub fn fits(self, wanted: Self) -> bool {
        let rank = |number| NUMBERS.iter().position(|known| *known == number);
        match (self, wanted) {
            (Self::Nothing, _) | (_, Self::Any) => true,
            (Self::Null, Self::String | Self::Url | Self::Uri | Self::Array(_) | Self::List(_)) => true,
            (Self::Array(own) | Self::List(own), Self::Array(item) | Self::List(item)) => {
                own == item || *own == Self::Nothing
            }
            _ => self == wanted || rank(self).zip(rank(wanted)).is_some_and(|(own, wanted)| own <= wanted),
        }
    }

    /// The type that two branches share.
    pub fn join(self, other: Self) -> Self {
        if other.fits(self) {
            self
        } else if self.fits(other) {
            other
        } else {
            Self::Any
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Array(item) => write!(f, "Array[{item}]"),
            Self::List(item) => write!(f, "List[{item}]"),
            Self::Url => f.write_str("URL"),
            Self::Uri => f.write_str("URI"),
            other => write!(f, "{other:?}"),
        }
    }
}
