use leptos::prelude::*;

/// Line drawings on a grid of 24.
#[derive(Clone, Copy)]
pub enum IconKind {
    Back,
    Book,
    Chart,
    Check,
    Copy,
    Cross,
    Down,
    Download,
    Globe,
    Grid,
    Key,
    Link,
    Pencil,
    People,
    Person,
    Pulse,
    Qr,
    Search,
    Send,
    Shield,
    Sliders,
    SignOut,
    Transfer,
    Unfold,
    Up,
}

impl IconKind {
    fn path(self) -> &'static str {
        match self {
            Self::Back => "M14 6l-6 6 6 6",
            Self::Book => "M9 8l-4 4 4 4M15 8l4 4-4 4",
            Self::Chart => "M5 20v-7M12 20V5M19 20v-10",
            Self::Check => "M5 13l4 4L19 7",
            Self::Copy => {
                "M10 9h9a1 1 0 011 1v9a1 1 0 01-1 1h-9a1 1 0 01-1-1v-9a1 1 0 011-1zM5 15a1 1 0 01-1-1V5a1 1 0 011-1h9a1 1 0 011 1"
            }
            Self::Cross => "M6 6l12 12M18 6L6 18",
            Self::Down => "M12 5v14M6 13l6 6 6-6",
            Self::Up => "M12 19V5M6 11l6-6 6 6",
            Self::Pencil => "M5 19l1-4L16 5l3 3L9 18zM14 7l3 3",
            Self::Download => "M12 4v11M7 10l5 5 5-5M5 20h14",
            Self::Globe => {
                "M12 4a8 8 0 100 16 8 8 0 000-16zM4 12h16M12 4c-4.5 4.5-4.5 11.5 0 16 4.5-4.5 4.5-11.5 0-16z"
            }
            Self::Grid => "M4.5 4.5h6v6h-6zM13.5 4.5h6v6h-6zM4.5 13.5h6v6h-6zM13.5 13.5h6v6h-6z",
            Self::Sliders => "M4 8h9M17 8h3M15 5v6M4 16h3M11 16h9M9 13v6",
            Self::Unfold => "M8 10l4-4 4 4M8 14l4 4 4-4",
            Self::Key => "M8 11a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM11.5 12.5L20 4M16 8l3 3",
            Self::Link => "M9.5 14.5l5-5M11 6.5l1-1a4.6 4.6 0 016.5 6.5l-1 1M13 17.5l-1 1A4.6 4.6 0 015.5 12l1-1",
            Self::People => {
                "M9 5a3.5 3.5 0 100 7 3.5 3.5 0 000-7zM2.5 20a6.5 5 0 0113 0M16 5.3a3.5 3.5 0 010 6.4M18.5 15.8c1.8.9 3 2.4 3 4.2"
            }
            Self::Person => "M12 4a4 4 0 100 8 4 4 0 000-8zM5 20.5a7 5 0 0114 0",
            Self::Pulse => "M3 12h4l3-7 4 14 3-7h4",
            Self::Qr => "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h2.5v2.5M20 14v.01M14 20v.01M17.5 20H20v-2.5",
            Self::Search => "M11 4.5a6.5 6.5 0 100 13 6.5 6.5 0 000-13zM16 16l4 4",
            Self::Send => "M20 4L4 10.5l6.5 3 3 6.5zM20 4l-9.5 9.5",
            Self::Shield => "M12 3.5l7 2.5v5.5c0 4.2-2.8 7.4-7 9-4.2-1.6-7-4.8-7-9V6z",
            Self::Transfer => "M8 19V5M4 9l4-4 4 4M16 5v14M12 15l4 4 4-4",
            Self::SignOut => "M10 4H6a1 1 0 00-1 1v14a1 1 0 001 1h4M11 12h9M16 8l4 4-4 4",
        }
    }
}

#[component]
pub fn Icon(kind: IconKind) -> impl IntoView {
    view! {
        <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
            <path d=kind.path()></path>
        </svg>
    }
}
