//! JSON as CEL values and back. Maps stay unread until an expression asks for a field.

use std::any::Any;
use std::sync::OnceLock;

use cel::ExecutionError;
use cel::common::traits::{self, Container, Indexer, Iterable, Sizer};
use cel::common::types::{
    CelBool, CelDouble, CelInt, CelList, CelMap, CelNull, CelOptional, CelString, CelUInt, MAP_TYPE, Type,
};
use cel::common::value::{CowVal, StaticVal, Val};

use crate::object::Json;

/// Lists convert eagerly, so their nesting must be bounded.
const DEEPEST: usize = 64;

#[derive(Debug)]
pub struct Map {
    pub json: Json,
    keys: OnceLock<Vec<CelString<'static>>>,
}

pub fn to_cel(json: &Json) -> Result<Box<dyn Val>, ExecutionError> {
    convert(json, DEEPEST)
}

fn convert(json: &Json, depth: usize) -> Result<Box<dyn Val>, ExecutionError> {
    Ok(match json {
        Json::Null => Box::new(CelNull),
        Json::Bool(flag) => Box::new(CelBool::from(*flag)),
        Json::Number(number) => match number.as_i64() {
            Some(integer) => Box::new(CelInt::from(integer)),
            None => Box::new(CelDouble::from(number.as_f64().unwrap_or(f64::NAN))),
        },
        Json::String(text) => Box::new(CelString::from(text.to_string())),
        Json::Map(_) => Box::new(Map { json: json.clone(), keys: OnceLock::new() }),
        Json::List(_) if depth == 0 => return Err(failure("lists are nested too deeply")),
        Json::List(_) => {
            let items: Result<Vec<_>, _> = json.items().iter().map(|item| convert(item, depth - 1)).collect();
            Box::new(CelList::from(items?))
        }
    })
}

/// An empty optional becomes `null`.
pub fn to_json(value: &dyn Val) -> Result<Json, ExecutionError> {
    Ok(if let Some(map) = value.downcast_ref::<Map>() {
        map.json.clone()
    } else if let Some(text) = value.downcast_ref::<CelString>() {
        text.inner().into()
    } else if let Some(flag) = value.downcast_ref::<CelBool>() {
        Json::Bool(*flag.inner())
    } else if let Some(integer) = value.downcast_ref::<CelInt>() {
        (*integer.inner()).into()
    } else if let Some(list) = value.downcast_ref::<CelList>() {
        list.inner().iter().map(|item| to_json(item.as_ref())).collect::<Result<_, _>>()?
    } else if let Some(map) = value.downcast_ref::<CelMap>() {
        let fields = map.inner().iter().map(|(key, value)| {
            let key = key.inner().downcast_ref::<CelString>().ok_or_else(|| failure("a map's keys must be strings"))?;
            Ok((key.inner(), to_json(value.as_ref())?))
        });
        fields.collect::<Result<_, ExecutionError>>()?
    } else if let Some(optional) = value.downcast_ref::<CelOptional>() {
        optional.option().map_or(Ok(Json::Null), to_json)?
    } else if let Some(unsigned) = value.downcast_ref::<CelUInt>() {
        Json::Number((*unsigned.inner()).into())
    } else if let Some(double) = value.downcast_ref::<CelDouble>() {
        Json::Number(serde_json::Number::from_f64(*double.inner()).ok_or_else(|| failure("not a number"))?)
    } else if value.downcast_ref::<CelNull>().is_some() {
        Json::Null
    } else {
        return Err(failure(format!("a {} cannot be used here", value.get_type().name())));
    })
}

pub fn failure(cause: impl ToString) -> ExecutionError {
    ExecutionError::function_error("", cause)
}

fn key<'a>(value: &'a (dyn Val + 'a)) -> Result<&'a str, ExecutionError> {
    let text = value.downcast_ref::<CelString>().map(CelString::inner);
    text.ok_or_else(|| failure("a map's keys are strings"))
}

impl StaticVal for Map {}

impl Val for Map {
    fn get_type(&self) -> &Type {
        &MAP_TYPE
    }
    fn cel_type() -> &'static Type {
        &MAP_TYPE
    }
    fn as_container(&self) -> Option<&dyn Container> {
        Some(self)
    }
    fn as_indexer<'b, 'v>(&'b self) -> Option<&'b (dyn Indexer + 'v)>
    where
        Self: 'v,
    {
        Some(self)
    }
    fn as_iterable<'b, 'v>(&'b self) -> Option<&'b (dyn Iterable + 'v)>
    where
        Self: 'v,
    {
        Some(self)
    }
    fn as_sizer(&self) -> Option<&dyn Sizer> {
        Some(self)
    }
    fn equals(&self, other: &dyn Val) -> bool {
        other.downcast_ref::<Self>().is_some_and(|other| self.json == other.json)
    }
    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v> {
        Box::new(Self { json: self.json.clone(), keys: OnceLock::new() })
    }
    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }
}

impl Container for Map {
    fn contains(&self, value: &dyn Val) -> Result<bool, ExecutionError> {
        Ok(self.json.fields().contains_key(key(value)?))
    }
}

impl Sizer for Map {
    fn size(&self) -> CelInt {
        i64::try_from(self.json.fields().len()).unwrap_or(i64::MAX).into()
    }
}

impl Indexer for Map {
    fn get<'b, 'v>(&'b self, index: &dyn Val) -> Result<CowVal<'b, 'v>, ExecutionError>
    where
        Self: 'v,
    {
        let key = key(index)?;
        let field = self.json.fields().get(key).ok_or_else(|| ExecutionError::no_such_key(key))?;
        Ok(CowVal::Owned(to_cel(field)?))
    }

    fn steal<'v>(self: Box<Self>, index: &dyn Val) -> Result<Box<dyn Val + 'v>, ExecutionError>
    where
        Self: 'v,
    {
        self.get(index).map(CowVal::into_owned)
    }
}

struct Keys<'b>(std::slice::Iter<'b, CelString<'static>>);

impl<'b, 'v> traits::Iterator<'b, 'v> for Keys<'b> {
    fn next(&mut self) -> Option<&'b (dyn Val + 'v)> {
        self.0.next().map(|key| key as &dyn Val)
    }
}

impl Iterable for Map {
    fn iter<'b, 'v>(&'b self) -> Box<dyn traits::Iterator<'b, 'v> + 'b>
    where
        Self: 'v,
    {
        let keys = self.keys.get_or_init(|| self.json.fields().keys().cloned().map(CelString::from).collect());
        Box::new(Keys(keys.iter()))
    }
}
