use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use super::{not_a_query, utf8};
use crate::{Error, Rows, give_row};

pub(super) fn read(path: &Path, query: &str, rows: &mut Rows) -> Result<(), Error> {
    let connection = open(path)?;
    let mut statement = connection.prepare(query).map_err(failure)?;
    if !statement.readonly() || statement.column_count() == 0 {
        return Err(not_a_query());
    }
    // rusqlite has no way to read a name that does not panic on another encoding.
    let names: Vec<_> = catch_unwind(AssertUnwindSafe(|| statement.column_names().map(str::to_owned).collect()))
        .map_err(|_| Error::new("a column's name is not UTF-8; rename it with AS"))?;
    let mut results = statement.query([]).map_err(failure)?;
    let mut flow = give_row(rows, &names.iter().map(Some).collect::<Vec<_>>());
    while flow.is_continue()
        && let Some(row) = results.next().map_err(failure)?
    {
        let values = names
            .iter()
            .enumerate()
            .map(|(index, name)| text(row.get_ref(index).map_err(failure)?, name))
            .collect::<Result<Vec<_>, _>>()?;
        flow = give_row(rows, &values);
    }
    Ok(())
}

fn open(path: &Path) -> Result<Connection, Error> {
    // An absolute path cannot be taken for `:memory:` or for a `file:` URI with options.
    let path = path.canonicalize().map_err(Error::new)?;
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags).map_err(failure)?;
    connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0).map_err(failure)?;
    Ok(connection)
}

fn text<'a>(value: ValueRef<'a>, column: &str) -> Result<Option<Cow<'a, str>>, Error> {
    Ok(Some(match value {
        ValueRef::Null => return Ok(None),
        ValueRef::Integer(number) => number.to_string().into(),
        // `Debug` keeps the `.0` that SQLite prints, and uses an exponent for extremes.
        ValueRef::Real(number) => format!("{number:?}").replace("inf", "Inf").into(),
        ValueRef::Text(bytes) => utf8(bytes, column)?.into(),
        ValueRef::Blob(bytes) => hex::encode(bytes).into(),
    }))
}

fn failure(error: rusqlite::Error) -> Error {
    match error {
        rusqlite::Error::MultipleStatement => not_a_query(),
        rusqlite::Error::SqlInputError { msg, .. } => Error::new(msg),
        error => Error::new(error),
    }
}
