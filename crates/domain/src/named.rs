//! Enums whose variants have one fixed spelling, shared by JSON, forms, the CLI and the database.

use crate::error::{Error, ErrorKind};

/// Gives serde and strum the same spellings. They are written out, so that renaming a variant changes no stored data.
#[macro_export]
macro_rules! named_enum {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $text:tt,)+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray, strum::VariantNames)]
        #[strum(parse_err_ty = $crate::Error, parse_err_fn = $crate::unknown_name::<$name>)]
        $(#[$meta])*
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $text)] #[strum(serialize = $text)] $variant,)+
        }

        impl $name {
            pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

            pub fn as_str(self) -> &'static str {
                self.into()
            }
        }
    };
}

#[doc(hidden)]
pub fn unknown_name<T: strum::VariantNames>(text: &str) -> Error {
    Error::new(ErrorKind::Invalid, format!("{text:?} is not one of: {}.", T::VARIANTS.join(", ")))
}

#[cfg(test)]
mod tests {
    named_enum! {
        pub enum Speed {
            Slow = "slow",
            VeryFast = "ludicrous",
        }
    }

    #[test]
    fn a_name_is_read_back_and_a_wrong_one_is_told_the_choices() {
        for speed in Speed::ALL {
            assert_eq!(speed.as_str().parse::<Speed>().unwrap(), *speed);
        }
        assert_eq!("Slow".parse::<Speed>().unwrap_err().message, r#""Slow" is not one of: slow, ludicrous."#);
    }
}
