//! Where a sign-on can fail, and what the person is then told.

use linkwren_domain::Error;

const MAX_CAUSE: usize = 400;

linkwren_domain::named_enum! {
    pub enum Step {
        Discovery = "discovery",
        State = "state",
        Authorization = "authorization",
        Exchange = "code exchange",
        IdToken = "ID token",
        UserInfo = "user info",
        Address = "address",
        Account = "account",
        Groups = "groups",
    }
}

pub(super) struct Failure {
    pub step: Step,
    /// For the operator and the admins.
    pub cause: String,
    /// For the person.
    pub advice: Error,
}

impl Step {
    pub(super) fn failed(self, cause: impl AsRef<str>) -> Failure {
        let advice = match self {
            Self::Discovery => Error::unavailable(
                "The sign-on provider cannot be reached. Try again shortly, and tell an admin if it goes on.",
            ),
            Self::State => {
                Error::forbidden("This sign-in was begun in another browser or tab, or too long ago. Start again.")
            }
            Self::Authorization => Error::forbidden(
                "The provider did not sign you in. Start again, or ask an admin whether you may use Linkwren.",
            ),
            _ => Error::forbidden(format!(
                "Single sign-on failed at the step “{self}”. Start again, and tell an admin if it goes on."
            )),
        };
        Failure {
            step: self,
            cause: format!("{:.MAX_CAUSE$}", cause.as_ref().trim().replace(char::is_control, " ")),
            advice,
        }
    }

    /// With all its causes.
    pub(super) fn because(self, error: impl std::error::Error) -> Failure {
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        self.failed(causes.map(ToString::to_string).collect::<Vec<String>>().join(": "))
    }

    /// For a refusal that the person can understand, and the admins should read in the same words.
    pub(super) fn refused(self, advice: String) -> Failure {
        Failure { advice: Error::forbidden(&advice), ..self.failed(advice) }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { step: Step::Account, cause: error.message.clone(), advice: error }
    }
}

impl From<linkwren_store::StoreError> for Failure {
    fn from(error: linkwren_store::StoreError) -> Self {
        Error::from(error).into()
    }
}
