//! Proves to a store who is asking, in the way that it asks for.

use digest_auth::{AuthContext, WwwAuthenticateHeader};
use ehri_kg_fetch::{Error as Fault, Headers, Request};
use ehri_kg_io::{Error, Result};
use url::{Position, Url};

const USER: &str = "EHRI_KG_STORE_USERNAME";
const PASSWORD: &str = "EHRI_KG_STORE_PASSWORD";
const TOKEN: &str = "EHRI_KG_STORE_TOKEN";
pub const VARIABLES: &str = "EHRI_KG_STORE_USERNAME and EHRI_KG_STORE_PASSWORD, or EHRI_KG_STORE_TOKEN";

pub enum Credentials {
    None,
    Token(Headers),
    Password { user: String, password: String },
}

/// How the store takes a password. Until it has said so, none is sent.
pub enum Scheme {
    Basic,
    Digest(Box<WwwAuthenticateHeader>),
}

impl Scheme {
    pub fn asked_for(refusal: &Fault) -> Option<Self> {
        let starting =
            |name: &str| refusal.challenges().iter().find(|text| text.to_ascii_lowercase().starts_with(name));
        let digest = starting("digest").and_then(|challenge| digest_auth::parse(challenge).ok());
        digest.map(|challenge| Self::Digest(challenge.into())).or(starting("basic").map(|_| Self::Basic))
    }
}

impl Credentials {
    pub fn from_environment() -> Result<Self> {
        match [USER, PASSWORD, TOKEN].map(|name| std::env::var(name).ok().filter(|value| !value.is_empty())) {
            [None, None, None] => Ok(Self::None),
            [Some(user), Some(password), None] => Ok(Self::Password { user, password }),
            [None, None, Some(_)] => Headers::from_environment([("Authorization", &*format!("Bearer ${{{TOKEN}}}"))])
                .map(Self::Token)
                .map_err(Error::usage),
            _ => Err(Error::Usage(format!("set either {VARIABLES}"))),
        }
    }

    /// A POST request with the credentials.
    pub fn post(&self, scheme: Option<&mut Scheme>, url: &Url, media_type: &str, body: &str) -> Result<Request, Fault> {
        let request = Request::post(url.as_str(), media_type, body.into());
        Ok(match (self, scheme) {
            (Self::Token(headers), _) => request.headers(headers),
            (Self::Password { user, password }, Some(Scheme::Basic)) => request.basic_auth(user, Some(password)),
            (Self::Password { user, password }, Some(Scheme::Digest(challenge))) => {
                let path = &url[Position::BeforePath..Position::AfterQuery];
                let answer = challenge.respond(&AuthContext::new_post(user, password, path, Some(body.as_bytes())));
                let answer = answer.map_err(|_| Fault::permanent("the store asks for an unknown kind of digest"))?;
                request.header("Authorization", &answer.to_header_string())
            }
            _ => request,
        })
    }
}
